"""The models by name, and loading them from their files."""

from os import PathLike

from gebvkit.errors import InputError
from gebvkit.io.archive import read_archive
from gebvkit.models.base import Model
from gebvkit.models.bayes import BayesA, BayesB, BayesC, BayesianLasso, BayesR
from gebvkit.models.elastic_net import ElasticNet, Lasso
from gebvkit.models.lars import LassoLars
from gebvkit.models.rrblup import RRBLUP

MODELS: dict[str, type[Model]] = {
    model.__name__: model
    for model in (
        RRBLUP,
        LassoLars,
        Lasso,
        ElasticNet,
        BayesA,
        BayesB,
        BayesC,
        BayesR,
        BayesianLasso,
    )
}


def load(path: str | PathLike[str]) -> Model:
    """The model that `save` wrote. Loading runs no code from the file."""
    content = read_archive(path, "model file")
    method, parameters, fitted = (content[part] for part in ("method", "parameters", "fitted"))
    if method not in MODELS:
        raise InputError(f'{path} holds the unknown method "{method}". Upgrade gebvkit.')
    model = MODELS[method](**parameters)
    for name, value in fitted.items():
        setattr(model, name, value)
    return model
