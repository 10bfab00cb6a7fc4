import gebvkit as gk


def quick_models():
    """One of each model, set to fit in moments."""
    return [
        gk.RRBLUP(),
        gk.LassoLars(cv=gk.cv.RandomSplit(repeats=5), random_state=0),
    ]
