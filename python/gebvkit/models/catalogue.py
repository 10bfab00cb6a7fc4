"""The models by name, and loading them from their files."""

from os import PathLike

from gebvkit.errors import InputError
from gebvkit.models.base import Model
from gebvkit.models.file import read_model
from gebvkit.models.lars import LassoLars
from gebvkit.models.rrblup import RRBLUP

MODELS: dict[str, type[Model]] = {model.__name__: model for model in (RRBLUP, LassoLars)}


def load(path: str | PathLike[str]) -> Model:
    """The model that `save` wrote. Loading runs no code from the file."""
    method, parameters, fitted = read_model(path)
    if method not in MODELS:
        raise InputError(f'{path} holds the unknown method "{method}". Upgrade gebvkit.')
    model = MODELS[method](**parameters)
    for name, value in fitted.items():
        setattr(model, name, value)
    return model
