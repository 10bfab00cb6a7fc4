import time
import warnings

import gebvkit as gk
from gebvkit.cli.console import as_text, note
from gebvkit.cli.methods import build_model
from gebvkit.cli.options import Seed, Threads
from gebvkit.cli.predict import ranked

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


def demo(seed: Seed = 1, threads: Threads = None) -> None:
    """Simulate a breeding population, compare the methods, and rank the candidates."""
    import pandas as pd

    from gebvkit.runtime import quiet

    population = gk.simulate.usai_population(random_state=seed)
    reference, candidates = population.reference, population.candidates
    note(
        f"Simulated {len(reference):,} animals with records and {len(candidates):,} candidates "
        f"without, at {reference.shape[1]:,} markers (after Usai et al. 2009)."
    )
    records = population.records.loc[reference.samples, "phenotype"]
    truth = population.records.loc[candidates.samples, "true_value"]
    rows, values = {}, {}
    for name, method in _METHODS.items():
        start = time.perf_counter()
        with (
            gk.show_progress(),
            quiet(),
            warnings.catch_warnings(action="ignore", category=gk.ShortChainWarning),
        ):
            model = build_model(method, seed, threads).fit(reference, records)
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
