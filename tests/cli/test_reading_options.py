"""The options that a stop names work on the command line as they do in Python."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gebvkit as gk


@pytest.fixture
def files(run):
    records = pd.read_csv("records.csv", index_col=0)["gain"].rename("y")
    herd = gk.read_genotypes("herd.bed")
    calls = pd.DataFrame(herd.to_numpy(), herd.samples, herd.markers.index).rename_axis("id")
    records.to_csv("y.csv")
    calls.to_csv("calls.csv")
    return calls, records


def effects(run, genotypes, records, options=""):
    run(f"fit {genotypes} {records} --trait y -o {genotypes}.{records}.gebv {options}")
    return gk.load(f"{genotypes}.{records}.gebv").coef_


def test_a_trait_among_the_calls_is_left_out(run, files):
    calls, records = files
    calls.assign(y=(records > records.median()).astype(int)).to_csv("both.csv")
    assert_allclose(effects(run, "both.csv", "y.csv"), effects(run, "calls.csv", "y.csv"))


def test_an_encoding_is_named(run, files):
    calls, records = files
    calls.rename("牛{}".format).to_csv("named.csv", encoding="gbk")
    records.rename("牛{}".format).to_csv("named-y.csv", encoding="gbk")
    named = effects(run, "named.csv", "named-y.csv", "--encoding gbk")
    assert_allclose(named, effects(run, "calls.csv", "y.csv"))


def test_a_wild_record_stops_the_fit_until_it_is_dropped(run, files):
    _, records = files
    first = records.first_valid_index()
    records.mask(records.index == first, 1e6).to_csv("wild.csv")
    records.drop(first).to_csv("rest.csv")
    assert "--outliers" in run("fit calls.csv wild.csv --trait y -o m.gebv", status=1).err
    dropped = effects(run, "calls.csv", "wild.csv", "--outliers drop")
    assert_allclose(dropped, effects(run, "calls.csv", "rest.csv"), rtol=1e-6)
