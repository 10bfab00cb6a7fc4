"""Each plot is checked for the numbers that it draws."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import gebvkit as gk
from reference.data import population

GENOTYPES, TABLE = population()
GAIN = TABLE["gain"]


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="png")


def points(ax, k=-1):
    return np.asarray(ax.collections[k].get_offsets()).T


def test_effects_stand_in_map_order_with_chromosomes_side_by_side(ax):
    markers = GENOTYPES.markers.assign(
        chromosome=np.repeat(["2", "$X_{$"], 100), position=np.tile(np.arange(1, 101), 2)
    )
    genotypes = gk.Genotypes.from_array(GENOTYPES.to_numpy(), GENOTYPES.samples, markers)
    model = gk.RRBLUP().fit(genotypes, GAIN)
    x, y = points(gk.plot.marker_effects(model, ax))
    assert (np.diff(x) > 0).all()
    assert_allclose(y, model.coef_)
    assert x[0] < ax.get_xticks()[0] < x[99] < ax.get_xticks()[1]


def test_a_sparse_model_without_a_map_shows_its_selected_markers_on_new_axes():
    model = gk.LassoLars(5).fit(GENOTYPES.to_numpy(), GAIN.to_numpy())
    x, y = points(gk.plot.marker_effects(model))
    pyplot.close()
    assert_allclose(model.coef_[x.astype(int)], y)
    assert len(y) == 5


def test_a_path_has_a_line_for_each_marker_that_enters(ax):
    path = gk.lars_path(GENOTYPES, GAIN, max_steps=12)
    ends = [line.get_ydata()[-1] for line in gk.plot.path(path, ax).lines]
    assert_allclose(np.trim_zeros(np.sort(np.abs(ends))), np.sort(abs(path.coefs[:, [-1]].data)))


def test_lars_replicates_show_their_peaks_and_sizes(ax):
    model = gk.LassoLars(cv=gk.cv.RandomSplit(repeats=6), random_state=0).fit(GENOTYPES, GAIN)
    peaks = model.validation_curves_.groupby("replicate")["correlation"].max()
    assert_allclose(points(gk.plot.validation_curves(model, ax))[1], peaks)
    assert sum(bar.get_height() for bar in gk.plot.subset_sizes(model, ax).patches) == 6


def test_the_chosen_penalty_is_marked_at_the_curves_minimum(ax):
    curve, chosen = gk.plot.cv_curve(gk.Lasso(random_state=0).fit(GENOTYPES, GAIN), ax).lines
    assert chosen.get_xdata()[0] == curve.get_xdata()[np.argmin(curve.get_ydata())]


def test_validation_plots_show_the_summary_and_the_predictions(ax):
    models = {"ridge": gk.RRBLUP(), "$a_{$": gk.LassoLars(5)}
    result = gk.cross_validate(models, GENOTYPES, GAIN, random_state=0)
    abilities = result.summary()["predictive_ability"]
    assert list(gk.plot.comparison(result, ax).lines[0].get_xdata()) == sorted(abilities)
    _, observed = points(gk.plot.predictions(result, ax, model="$a_{$"))
    assert_allclose(np.sort(observed), np.sort(GAIN))


def test_each_chain_has_a_trace(ax):
    model = gk.BayesC(n_iter=50, n_chains=3, random_state=0).fit(GENOTYPES, GAIN)
    lines = gk.plot.traces(model, ax, parameter="pi").lines
    assert_allclose(np.concatenate([line.get_ydata() for line in lines]), model.traces_["pi"])


def test_a_heat_map_has_complexity_upwards(ax):
    table = pd.DataFrame(
        product([0.5, 1], [0.1, 0.2, 0.3]), columns=["determinedness", "complexity"]
    )
    table = table.assign(value=table["complexity"], measure="normalised L2 error")
    assert_allclose(gk.plot.heat_map(table, ax).collections[0].get_array()[:, 0], [0.1, 0.2, 0.3])
    with pytest.raises(gk.InputError, match="one method"):
        gk.plot.heat_map(pd.concat([table, table]), ax)


@pytest.mark.parametrize("plot", ["traces", "cv_curve", "subset_sizes", "validation_curves"])
def test_a_model_without_the_result_is_told_so(plot):
    with pytest.raises(gk.InputError, match="RRBLUP has no"):
        getattr(gk.plot, plot)(gk.RRBLUP().fit(GENOTYPES, GAIN))


@pytest.mark.parametrize("plot", ["path", "comparison", "predictions", "heat_map"])
def test_a_plot_of_another_result_says_which_it_takes(plot):
    with pytest.raises(gk.InputError, match=r"takes .*, not a Lasso"):
        getattr(gk.plot, plot)(gk.Lasso(0.1).fit(GENOTYPES, GAIN))
