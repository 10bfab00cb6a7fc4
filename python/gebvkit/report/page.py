"""The report: one self-contained HTML page on a run, for people who did not make it."""

import base64
import hashlib
import io
import logging
import platform
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import gebvkit._core as _core
from gebvkit import __version__
from gebvkit.data.records import training_problem
from gebvkit.data.repeats import PERMANENT_ENVIRONMENT
from gebvkit.display import as_number
from gebvkit.errors import InputError, examples
from gebvkit.evaluation.cross_validation import cross_validate
from gebvkit.evaluation.result import CrossValidation
from gebvkit.io.output import atomic_write
from gebvkit.io.text import FilePath
from gebvkit.models.base import Model
from gebvkit.models.rrblup import RRBLUP
from gebvkit.report import plots
from gebvkit.runtime import notes, quiet

_BEST = 20
_CHANCE_LIMIT = 2
"""In standard errors."""
_WIDE, _HALF = (9, 2.8), (4.5, 3.2)
# The plot, its caption, and the attribute that a model needs for it.
_MODEL_PLOTS: list[tuple[Callable[..., Any], str, str]] = [
    (plots.marker_effects, "Marker effects along the genome", "coef_"),
    (plots.cv_curve, "The choice of the penalty", "cv_curve_"),
    (plots.validation_curves, "Validation along the LARS path", "validation_curves_"),
    (plots.subset_sizes, "The best number of markers", "subset_sizes_"),
    (plots.traces, "Heritability along the Markov chains", "traces_"),
]


class Report(logging.Handler):
    """Collects the notes and the results of a run, and writes them as a page.

    Args:
        inputs: the files whose checksums are listed.
        seed: seeds any validation that the report runs, and is listed.
        command: what repeats the run.
    """

    def __init__(self, inputs: Iterable[FilePath] = (), seed: int = 1, command: str = "") -> None:
        super().__init__(logging.INFO)
        self._inputs, self._seed, self._command = list(map(Path, inputs)), seed, command
        self._notes: dict[str, bool] = {}  # whether each is a warning
        self._traits: list[dict[str, Any]] = []

    def __repr__(self) -> str:
        return f"Report on {examples(trait['name'] for trait in self._traits) or 'no trait yet'}"

    def emit(self, record: logging.LogRecord) -> None:
        self._notes.setdefault(record.getMessage(), False)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Keeps what the work inside says of what it read, joined and dropped."""
        level, show = notes.level, warnings.showwarning

        def keep(message: Warning | str, *arguments: Any, **options: Any) -> None:
            self._notes[str(message)] = True
            show(message, *arguments, **options)

        notes.setLevel(logging.INFO)
        notes.addHandler(self)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = keep
                yield
        finally:
            notes.removeHandler(self)
            notes.setLevel(level)

    def add(
        self,
        model: Model,
        X: Any,
        y: Any,
        *,
        name: str | None = None,
        validation: CrossValidation | None = None,
        candidates: Any = None,
        **arguments: Any,
    ) -> None:
        """Adds a trait. The model is fitted to `X`, `y` and the further arguments, unless it was.

        Args:
            name: the model's, on the page and in `validation`; by default its class.
            validation: by default the model is compared with RR-BLUP in 5 folds.
            candidates: those to rank; by default everyone in the model's pedigree, or else in `X`.
        """
        name, baseline = name or type(model).__name__, RRBLUP(n_jobs=model.n_jobs)
        with quiet():
            if hasattr(model, "trait_"):
                _require_same_training(model, X, y, arguments)
            else:
                model = clone(model).fit(X, y, **arguments)
            if validation is None:
                models = {name: clone(model)}
                if getattr(model, "checkpoint", None):
                    models[name].set_params(checkpoint=None)
                if X is not None and type(model) is not RRBLUP:
                    models["RR-BLUP"] = baseline
                validation = cross_validate(
                    models, X, y, random_state=self._seed, n_jobs=model.n_jobs, **arguments
                )
            variances = (
                model if hasattr(model, "heritability_") else baseline.fit(X, y, **arguments)
            )
            if candidates is None and model.relatives() is None:
                candidates = X
            values = model.breeding_values(candidates)["gebv"]
        summary, pairs = validation.summary(), validation.comparisons()
        if name not in summary.index:
            raise InputError(f"name must be the model's among {examples(summary.index, 9)}.")
        ability = summary["predictive_ability"]
        rivals = pairs[~pairs["different"] & pairs[["first", "second"]].eq(name).any(axis=1)]
        held_out = partial(plots.predictions, model=name)
        self._traits.append(
            {
                "name": model.trait_ or "Trait",
                "method": name,
                "facts": model.summary(),
                "variances": variances,
                "variances_method": name if variances is model else "RR-BLUP",
                "weighted": arguments.get("sample_weight") is not None,
                "scheme": validation.scheme,
                "summary": summary.sort_values("predictive_ability", ascending=False),
                "pairs": pairs,
                "beats_chance": ability[name] > _CHANCE_LIMIT * summary["standard_error"][name],
                "best": name if ability[name] == ability.max() else ability.idxmax(),
                "as_good": [m for m in rivals[["first", "second"]].to_numpy().flat if m != name],
                "ranked": len(values),
                "top": values.nlargest(_BEST if values.any() else 0),
                "validation_figures": [
                    _figure(plots.comparison, validation, "Predictive ability of each method"),
                    _figure(held_out, validation, "Individuals that were held out"),
                ],
                "model_figures": [
                    _figure(plot, model, caption)
                    for plot, caption, needed in _MODEL_PLOTS
                    if len(getattr(model, needed, ()))
                ],
            }
        )

    def save(self, path: FilePath) -> None:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        templates = Environment(
            loader=PackageLoader("gebvkit.report", ""), autoescape=True, undefined=StrictUndefined
        )
        templates.filters["number"] = _number
        versions = {"gebvkit": __version__, "Python": platform.python_version()}
        versions |= {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn")}
        page = templates.get_template("page.html").render(
            traits=self._traits,
            notes=self._notes,
            written=datetime.now(UTC),
            command=self._command,
            seed=self._seed,
            versions=versions,
            instruction_set=f"{platform.machine()}, {_core.instruction_set} kernels",
            checksums=[(file.name, _checksum(file)) for file in self._inputs if file.is_file()],
        )
        with atomic_write(path) as file:
            file.write(page.encode(errors="backslashreplace"))


def _require_same_training(model: Model, X: Any, y: Any, arguments: dict[str, Any]) -> None:
    """Or the page would validate another model than the one that it ranks by."""
    given = training_problem(X, y, relatives=model.relatives(), **arguments)
    fitted_terms = {*model.fixed_effects_["term"], *model.random_effects_["term"]}
    given_terms = {*given.fixed.columns["term"], *given.random.columns["term"]}
    advice = "Give the report the same arguments as fit."
    if terms := (fitted_terms ^ given_terms) - {PERMANENT_ENVIRONMENT}:
        raise InputError(f"the fit and the report differ in {examples(terms)}. {advice}")
    same_mean = np.isclose(given.mean, model.mean_, rtol=1e-9, atol=1e-9 * given.values.std())
    same_mean |= given.ids.has_duplicates  # a fit may average repeated records, or weigh them down
    if (given.trait, len(given)) != (model.trait_, model.n_records_) or not same_mean:
        raise InputError(f"the model was fitted to other records or weights. {advice}")


def _figure(plot: Callable[..., Any], result: Any, caption: str) -> dict[str, Any]:
    from matplotlib.figure import Figure

    wide, picture = plot is plots.marker_effects, io.BytesIO()
    figure = Figure(_WIDE if wide else _HALF, layout="constrained")
    plot(result, figure.subplots())
    figure.savefig(picture, format="png", dpi=150)
    return {"caption": caption, "wide": wide, "png": base64.b64encode(picture.getvalue()).decode()}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _number(value: Any, form: str = "") -> str:
    if pd.isna(value):
        return "n/a"
    return format(value, form) if form else as_number(value)
