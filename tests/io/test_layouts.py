"""However one data set is laid out, it gives the same breeding values or a stop."""

import numpy as np
from numpy.testing import assert_allclose

import gebvkit as gk
from gebvkit.io.inputs import Columns, read_inputs
from reference import layouts
from reference.data import calls, trait

N, P, LAYOUTS = 40, 30, 300
X = calls(N, P, missing=0.03)
Y = trait(X)
SAMPLES = [
    [f"L{k:03}" for k in range(N)],
    [str(7 * k + 1003) for k in range(N)],
    [str(k + 1) for k in range(N)],
    [f"{a}{b}a" for a in ["Ka", "Lo", "Mi", "Nu", "Pe"] for b in "bdfgklmn"],
]
MARKERS = [
    [f"{prefix}{k * step + 1}" for k in range(P)]
    for prefix, step in [("snp", 1), ("wPt.", 37), ("S1_", 901)]
]


def values_from(seed, folder):
    rng = np.random.default_rng(seed)
    samples, markers = SAMPLES[rng.integers(4)], MARKERS[rng.integers(3)]
    layouts.write_genotypes(rng, X, samples, markers, folder / "calls")
    layouts.write_records(rng, Y, samples, folder / "records")
    columns = Columns(None, ["y"], [], [], None)
    genotypes, records, _ = read_inputs(
        (folder / "calls", {}), (folder / "records", {}), None, columns, True
    )
    assert sorted(genotypes.samples) == sorted(samples), seed
    return gk.RRBLUP(0.5).fit(genotypes, records["y"]).breeding_values(genotypes)["gebv"][samples]


def test_random_layouts_give_the_same_values_and_nine_in_ten_need_no_option(tmp_path):
    expected, stops = gk.RRBLUP(0.5).fit(X, Y).breeding_values(X)["gebv"], 0
    for seed in range(LAYOUTS):
        try:
            assert_allclose(
                values_from(seed, tmp_path), expected, atol=1e-9, err_msg=f"seed {seed}"
            )
        except gk.InputError:
            stops += 1
    assert stops <= LAYOUTS / 10
