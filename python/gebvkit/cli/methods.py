"""What `--method` names."""

import json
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
_NAMES = ", ".join([*METHODS, *KERNEL_METHODS])
METHOD_HELP = f"One of {_NAMES}. Parameters may follow, as in bayesb:pi=0.9."


def build_model(method: str, seed: int, threads: int | None, pedigree: Any = None) -> Any:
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
        if entry:  # as in variance_ratios.markers=500
            given = (getattr(model, parameter) or {}) | {entry: given}
        model.set_params(**{parameter: given})
    kernels = str(getattr(model, "kernels", ""))
    if "pedigree" in kernels or "single" in kernels or (kernels == "None" and pedigree):
        if pedigree is None:
            raise InputError(f"--method {method} needs --pedigree FILE.")
        model.set_params(pedigree=pedigree)
    return model


def typed(value: str) -> Any:
    """A number, truth value or None where it reads as one; "a+b" is a list."""
    try:
        return json.loads(value.lower().replace("none", "null"))
    except ValueError:
        return [typed(part) for part in value.split("+")] if "+" in value else value
