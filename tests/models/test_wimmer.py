"""Table 3 of Wimmer et al. (2013), averaged over its rice traits, with one repeat to be quick."""

import numpy as np

import gebvkit as gk
from reference.data import public

TRAITS = ["flowering_time_at_aberdeen", "plant_height", "panicle_length", "seed_length"]


def test_the_lasso_predicts_rice_as_well_as_in_the_paper(shared):
    genotypes, records = public(shared, "rice44k")
    model, scheme = gk.Lasso(random_state=1), gk.cv.KFold(5, random_state=1)
    results = [gk.cross_validate(model, genotypes, records[name], cv=scheme) for name in TRAITS]
    ability = np.mean([result.summary()["predictive_ability"] for result in results])
    assert ability > np.mean([0.46, 0.71, 0.60, 0.75]) - 0.03
