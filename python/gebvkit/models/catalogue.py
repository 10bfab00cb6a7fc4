"""The models by name, and loading them from their files."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gebvkit.errors import InputError, examples
from gebvkit.io.archive import read_archive
from gebvkit.models.base import Model
from gebvkit.models.bayes import BayesA, BayesB, BayesC, BayesianLasso, BayesR
from gebvkit.models.elastic_net import ElasticNet, Lasso
from gebvkit.models.ensemble import Ensemble
from gebvkit.models.kernel_blup import KernelBLUP
from gebvkit.models.lars import LassoLars
from gebvkit.models.linear import LinearModel
from gebvkit.models.rrblup import RRBLUP

_BAYESIAN = BayesA, BayesB, BayesC, BayesR, BayesianLasso
MODELS: dict[str, type[Model]] = {
    model.__name__: model
    for model in (RRBLUP, LassoLars, Lasso, ElasticNet, *_BAYESIAN, KernelBLUP, Ensemble)
}


def load(path: str | PathLike[str]) -> Model:
    """The model that `save` wrote. Loading runs no code from the file."""
    if Path(path).is_dir():
        inside = examples(sorted(Path(path).glob("*.gebv")))
        raise InputError(f"{path} is a folder. Name one model file{inside and ': '}{inside}.")
    contents = read_archive(path, "model file")
    try:
        return _restore(contents, path)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as cause:
        raise InputError(f"{path} is damaged ({cause}). Copy or fit it again.") from cause


def _restore(contents: dict[str, Any], path: str | PathLike[str]) -> Model:
    if (method := contents["method"]) not in MODELS:
        raise InputError(f'{path} holds the unknown method "{method}". Upgrade gebvkit.')
    model = MODELS[method](**contents["parameters"])
    for name, value in contents["fitted"].items():
        setattr(model, name, value)
    if "members" in contents:
        model.gebv_weights_ = contents["fitted"].get("gebv_weights_", model.weights_)  # as in 0.1.0
        model.models_ = {name: _restore(part, path) for name, part in contents["members"].items()}
    _check_complete(model)
    return model


def _check_complete(model: Model) -> None:
    """Raises unless there is a number for each of the things that prediction sums over."""
    model.summary()
    lengths = {}
    if isinstance(model, LinearModel):
        names = "coef_", "marker_means_", "marker_variances_"
        lengths = dict.fromkeys(names, len(model.markers_))
    elif isinstance(model, KernelBLUP):
        lengths = {"_solution": len(model._ids), "_weights": len(model._genotypes)}
    for name, length in lengths.items():
        values = getattr(model, name)
        if values.shape != (length,) or not np.isfinite(values).all():
            raise ValueError(f"{name} does not hold {length:,} numbers")
