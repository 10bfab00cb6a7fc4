import time
from typing import Any

import gebvkit as gk
from gebvkit.cli.methods import build_model
from gebvkit.cli.options import Seed, Threads
from gebvkit.cli.predict import ranked
from gebvkit.cli.reporting import ReportFile, reporting
from gebvkit.display import as_text

# Settings that keep the demo short. The defaults do more.
_METHODS = {
    "RR-BLUP": "rrblup",
    "LASSO-LARS": "lars",
    "LASSO": "lasso",
    "Elastic net": "enet:l1_ratio=0.1+0.5+1",
    "BayesA": "bayesa:n_iter=500",
    "BayesB": "bayesb",
    "BayesC-pi": "bayesc:n_iter=1000",
    "BayesR": "bayesr:n_iter=1000",
    "Bayesian LASSO": "bayeslasso:n_iter=500",
}


def demo(report: ReportFile = None, seed: Seed = 1, threads: Threads = None) -> None:
    """Simulate a breeding population, compare the methods, and rank the candidates."""
    from gebvkit.io.destinations import check_outputs, named
    from gebvkit.models.diagnostics import without_diagnostics
    from gebvkit.runtime import notes, quiet

    check_outputs(named(report))
    with reporting(report, seed) as page, gk.show_progress(), without_diagnostics():
        population = gk.simulate.usai_population(random_state=seed)
        reference, candidates = population.reference, population.candidates
        notes.info(
            f"Simulated {len(reference):,} animals with records and {len(candidates):,} candidates "
            f"without, at {reference.shape[1]:,} markers (after Usai et al. 2009)."
        )
        records = population.records.loc[reference.samples, "phenotype"]
        truth = population.records["true_value"]
        models = {name: build_model(method, seed, threads) for name, method in _METHODS.items()}
        with quiet():
            best = _compare(models, reference, records, candidates, truth)
            if page:
                split = gk.cv.RandomSplit(0.25, repeats=1, random_state=seed)
                result = gk.cross_validate(
                    models, reference, records, cv=split, true_values=truth, n_jobs=threads
                )
                shown = {"name": best, "validation": result, "candidates": candidates}
                page.add(models[best], reference, records, **shown)


def _compare(
    models: dict[str, Any], reference: Any, records: Any, candidates: Any, truth: Any
) -> str:
    """Fits the models, prints how they rank the candidates, and names the best."""
    import pandas as pd

    rows, values = {}, {}
    for name, model in models.items():
        start = time.perf_counter()
        model.fit(reference, records)
        values[name] = model.breeding_values(candidates).assign(true_value=truth)
        rows[name] = {
            "accuracy": values[name]["gebv"].corr(truth),
            "markers_used": int((model.coef_ != 0).sum()),
            "seconds": time.perf_counter() - start,
        }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
    best = table["accuracy"].idxmax()
    print("\nAccuracy: the correlation of predicted with true breeding values in the candidates.")
    print(as_text(table))
    print("The Bayesian chains are kept short here: enough to rank, not to estimate their priors.")
    print(f"\nThe ten best candidates by {best}:")
    print(as_text(ranked(values[best]).head(10)))
    return best
