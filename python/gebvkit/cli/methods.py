"""What `--method` names."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import gebvkit as gk
from gebvkit.errors import InputError, examples

METHODS = {
    "rrblup": "RRBLUP",
    "lars": "LassoLars",
    "lasso": "Lasso",
    "enet": "ElasticNet",
    "bayesa": "BayesA",
    "bayesb": "BayesB",
    "bayesc": "BayesC",
    "bayesr": "BayesR",
    "bayeslasso": "BayesianLasso",
    "kernel": "KernelBLUP",
    "ensemble": "Ensemble",
}
# Further names for KernelBLUP, with their kernels.
KERNEL_METHODS = {
    "gblup": ["additive"],
    "dominance": ["additive", "dominance"],
    "gaussian": ["gaussian"],
    "pedigree": ["pedigree"],
    "singlestep": ["single-step"],
}
# The models check their numbers. These parameters also take objects, which only Python can give.
_WRITTEN_AS: dict[str, tuple[Any, str]] = {
    "cv": (int, "a number of folds"),
    "standardize": (int, "true or false"),
    "kernels": (str, "names, as in additive+dominance"),
    "models": (str, "names"),
    "penalty_weights": (int | float, "numbers"),
}
_NAMES = ", ".join([*METHODS, *KERNEL_METHODS])
METHOD_HELP = f"One of {_NAMES}. Parameters may follow, as in bayesb:pi=0.9."


def build_model(method: str, seed: int, threads: int | None) -> Any:
    """The model for "name" or "name:parameter=value,...". Names ignore case and hyphens."""
    name, _, settings = method.partition(":")
    classes = METHODS | {model.lower(): model for model in METHODS.values()}
    classes |= dict.fromkeys(KERNEL_METHODS, "KernelBLUP")
    key = name.lower().replace("-", "").replace("_", "")
    if key not in classes:
        raise InputError(f'there is no method "{name}". Choose from {_NAMES}.')
    model = getattr(gk, classes[key])(random_state=seed, n_jobs=threads)
    known = model.get_params(deep=False)
    if key in KERNEL_METHODS:
        model.set_params(kernels=KERNEL_METHODS[key])
    for setting in filter(None, settings.split(",")):
        parameter, _, value = (part.strip() for part in setting.partition("="))
        parameter, _, entry = parameter.partition(".")
        if (parameter := parameter.replace("-", "_")) not in known or not value:
            raise InputError(
                f'{name} cannot take "{setting}". Write parameter=value, with one of '
                f"{examples(known, len(known))}."
            )
        given = typed(value)
        if parameter == "checkpoint" and given is not None:  # a file's name, whatever it looks like
            given = value
        if parameter in _WRITTEN_AS and given is not None:
            kind, wanted = _WRITTEN_AS[parameter]
            single = kind is int
            items = given if isinstance(given, list) and not single else [given]
            if (single and entry) or not all(isinstance(item, kind) for item in items):
                raise InputError(f'{name} cannot take "{setting}": {parameter} must be {wanted}.')
        if entry:  # as in variance_ratios.markers=500
            earlier = getattr(model, parameter)
            given = (earlier if isinstance(earlier, dict) else {}) | {entry: given}
        model.set_params(**{parameter: given})
    return model


def give_pedigree(model: Any, method: str, pedigree: Any) -> None:
    """To the models that use one."""
    kernels = str(getattr(model, "kernels", ""))
    if "pedigree" in kernels or "single" in kernels or (kernels == "None" and pedigree):
        if pedigree is None:
            raise InputError(f"--method {method} needs --pedigree FILE.")
        model.set_params(pedigree=pedigree)


def checkpoint_of(model: Any) -> Path | None:
    name = getattr(model, "checkpoint", None)
    return Path(name) if isinstance(name, str) else None


def typed(value: str) -> Any:
    """A number, truth value or None where it reads as one; "a+b" is a list."""
    for number in (int, float):
        with suppress(ValueError):
            return number(value)
    if "+" in value:
        return [typed(part) for part in value.split("+")]
    with suppress(ValueError):
        return json.loads(value.lower().replace("none", "null"))
    return value
