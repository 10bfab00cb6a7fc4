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
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

import gebvkit._core as _core
from gebvkit import __version__
from gebvkit.display import as_number
from gebvkit.evaluation.cross_validation import cross_validate
from gebvkit.evaluation.result import CrossValidation
from gebvkit.io.output import atomic_write
from gebvkit.io.text import FilePath
from gebvkit.models.base import Model
from gebvkit.models.rrblup import RRBLUP
from gebvkit.report import plots
from gebvkit.runtime import notes, quiet

_BEST = 20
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
        validation: CrossValidation | None = None,
        candidates: Any = None,
        **arguments: Any,
    ) -> None:
        """Adds a trait. The model is fitted to `X`, `y` and the further arguments, unless it was.

        Without `validation`, the model is compared with RR-BLUP in 5 folds. Without `candidates`,
        the individuals of `X` are ranked. RR-BLUP gives the heritability if the model does not.
        """
        baseline = RRBLUP(n_jobs=model.n_jobs)
        with quiet():
            if not hasattr(model, "trait_"):
                model = clone(model).fit(X, y, **arguments)
            if validation is None:
                again = clone(model)
                if getattr(again, "checkpoint", None):
                    again.set_params(checkpoint=None)
                models = ({} if X is None else {"RRBLUP": baseline}) | {type(model).__name__: again}
                validation = cross_validate(
                    models, X, y, random_state=self._seed, n_jobs=model.n_jobs, **arguments
                )
            variances = (
                model if hasattr(model, "heritability_") else baseline.fit(X, y, **arguments)
            )
            values = model.breeding_values(X if candidates is None else candidates)
        summary, pairs = validation.summary(), validation.comparisons()
        best = summary["predictive_ability"].idxmax()
        rivals = pairs[~pairs["different"] & pairs[["first", "second"]].eq(best).any(axis=1)]
        self._traits.append(
            {
                "name": model.trait_ or "Trait",
                "method": type(model).__name__,
                "facts": model.summary(),
                "variances": variances,
                "variances_method": type(variances).__name__,
                "scheme": validation.scheme,
                "summary": summary.sort_values("predictive_ability", ascending=False),
                "pairs": pairs,
                "best": best,
                "as_good": [m for m in rivals[["first", "second"]].to_numpy().flat if m != best],
                "ranked": len(values),
                "top": values["gebv"].nlargest(_BEST),
                "validation_figures": [
                    _figure(plots.comparison, validation, "Predictive ability of each method"),
                    _figure(plots.predictions, validation, "Individuals that were held out"),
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
