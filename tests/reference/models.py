import gebvkit as gk

BAYESIAN = [gk.BayesA, gk.BayesB, gk.BayesC, gk.BayesR, gk.BayesianLasso]


def quick_models():
    """One of each model, set to fit in moments."""
    return [
        gk.RRBLUP(),
        gk.LassoLars(cv=gk.cv.RandomSplit(repeats=5), random_state=0),
        gk.KernelBLUP(),
        gk.KernelBLUP(["additive", "gaussian"]),
        gk.Ensemble({"a": gk.RRBLUP(), "b": gk.Lasso(0.1)}, cv=2, random_state=0),
        gk.Lasso(alphas=20, random_state=0),
        gk.ElasticNet(alphas=20, l1_ratio=[0.1, 1], random_state=0),
        *(bayes(n_iter=200, random_state=0) for bayes in BAYESIAN),
    ]
