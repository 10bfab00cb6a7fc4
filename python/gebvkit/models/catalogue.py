"""The models by name, and loading them from their files."""

from os import PathLike
from typing import Any

from gebvkit.errors import InputError
from gebvkit.io.archive import read_archive
from gebvkit.models.base import Model
from gebvkit.models.bayes import BayesA, BayesB, BayesC, BayesianLasso, BayesR
from gebvkit.models.elastic_net import ElasticNet, Lasso
from gebvkit.models.ensemble import Ensemble
from gebvkit.models.kernel_blup import KernelBLUP
from gebvkit.models.lars import LassoLars
from gebvkit.models.rrblup import RRBLUP

_BAYESIAN = BayesA, BayesB, BayesC, BayesR, BayesianLasso
MODELS: dict[str, type[Model]] = {
    model.__name__: model
    for model in (RRBLUP, LassoLars, Lasso, ElasticNet, *_BAYESIAN, KernelBLUP, Ensemble)
}


def load(path: str | PathLike[str]) -> Model:
    """The model that `save` wrote. Loading runs no code from the file."""
    return _restore(read_archive(path, "model file"), path)


def _restore(contents: dict[str, Any], path: str | PathLike[str]) -> Model:
    if (method := contents["method"]) not in MODELS:
        raise InputError(f'{path} holds the unknown method "{method}". Upgrade gebvkit.')
    model = MODELS[method](**contents["parameters"])
    for name, value in contents["fitted"].items():
        setattr(model, name, value)
    if "members" in contents:
        model.gebv_weights_ = contents["fitted"].get("gebv_weights_", model.weights_)  # as in 0.1.0
        model.models_ = {name: _restore(part, path) for name, part in contents["members"].items()}
    return model
