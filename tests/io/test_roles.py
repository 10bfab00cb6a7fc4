"""Rows and columns get their roles from evidence. A table is read rightly, or refused."""

import os
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl import Workbook

import gebvkit as gk
from gebvkit.io import body, store, survey
from reference import formats
from reference.data import calls, named, trait

X = calls(24, 20, missing=0.03)
HERD = named(X)
FRAME = pd.DataFrame(X, HERD.samples, HERD.markers.index)


def spelt(*words):
    return FRAME.fillna(3).astype(int).map(words.__getitem__)


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        text = table if isinstance(table, str) else table.to_csv()
        (tmp_path / "calls").write_text(text, "utf-8")
        return gk.read_genotypes(tmp_path / "calls", **options)

    return read


def assert_herd(genotypes, expected=X):
    """Either allele may be the counted one."""
    assert list(genotypes.samples) == list(HERD.samples)
    assert genotypes.ploidy == 2
    values = genotypes.to_numpy()
    turned = ~np.isclose(values, expected, atol=1e-6, equal_nan=True).all(axis=0)
    assert_allclose(np.where(turned, 2 - values, values), expected, atol=1e-6)


@pytest.mark.parametrize(
    "words",
    [
        "B H D -",
        "BB BR RR NN",
        "C C/T T -",
        "C H T N",
        "0/0 0|1 1/1 ./.",
        "11 12 22 00",
        "0 0.5 1 NA",
        "AT/AT AT/A A/A ?",
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_any_consistent_spelling_is_read(read, words, turned):
    table = spelt(*words.split())
    assert_herd(read(table.T if turned else table))


def test_letters_that_could_be_in_any_order_need_the_coding(read):
    with pytest.raises(gk.InputError, match='"coding"'):
        read(spelt("P", "Q", "Z", "-"))
    assert_array_equal(read(spelt("P", "Q", "Z", "-"), coding="P/Q/Z").to_numpy(), X)


def test_imputed_doses_may_stray_a_little(read):
    doses = FRAME.fillna(0.31) - 1
    doses.iloc[0, :2] = 1.07, -1.04
    assert_allclose(read(doses).to_numpy(), doses + 1, atol=1e-6)
    doses.iloc[1, 0] = 1.9
    with pytest.raises(gk.InputError, match=r"from -1\.04 to 1\.9"):
        read(doses)


@pytest.mark.parametrize(
    "column",
    [
        {"plate": np.arange(24) // 6 + 1},
        {"Kiste": np.arange(24) // 6 + 1},
        {"gender": [1, 2] * 12},
        {"Q1": np.linspace(0.1, 0.9, 24)},
        {"seen": ["", "twice", ""] * 8},
    ],
    ids=str,
)
@pytest.mark.parametrize("turned", [False, True])
def test_other_rows_and_columns_are_no_markers(read, column, turned):
    table = FRAME.assign(**column)
    assert_herd(read((table.T if turned else table).to_csv() + "\nExported on Monday\n"))


def test_a_map_above_the_calls_is_read_as_one(read):
    rows = pd.DataFrame(
        [np.arange(20) // 5 + 1, 2.5 * np.arange(20)], ["LG", "Position"], FRAME.columns
    )
    rows = rows.map("{:g}".format)
    for table in pd.concat([rows, FRAME]), pd.concat([rows.set_axis(["", ""]), spelt(*"AHB-")]):
        genotypes = read(table.rename_axis("id"))
        assert_herd(genotypes)
        assert genotypes.markers.loc["snp5", ["chromosome", "centimorgans"]].tolist() == ["2", 12.5]


def test_a_trait_among_the_markers_is_never_one(read):
    table = FRAME.assign(survived=[0, 1] * 12)
    with pytest.raises(gk.InputError, match=r'"survived".*"call_columns".*"not_calls"'):
        read(table)
    assert_herd(read(table, not_calls="survived"))
    for genotypes in table, read(table, call_columns="survived"):
        with pytest.raises(gk.InputError, match="would predict itself"):
            gk.RRBLUP().fit(genotypes, table["survived"])


def test_a_variety_may_have_any_name(read):
    names = ["P1", "Male", *HERD.samples[2:5], "Gold Score", *HERD.samples[6:-1], "Golden Age"]
    assert list(read(FRAME.set_axis(names).rename_axis("id")).samples) == names


def test_a_marker_may_have_a_heading_in_its_name(read):
    names = ["chrX_5512", "Rht1_GT", *FRAME.columns[2:-2], "LG_3_19", "GW2_weight"]
    assert list(read(FRAME.set_axis(names, axis=1)).markers.index) == names
    table = FRAME.assign(yield_QTL=[0, 1, 2] * 8)
    for layout in table, table.T:
        with pytest.raises(gk.InputError, match=r'"yield_QTL".*"call_columns"'):
            read(layout)


def test_polyploid_letters_have_many_spellings(read):
    rng = np.random.default_rng(3)
    doses = rng.integers(5, size=(90, 24))
    pairs = [rng.permutation(list("ACGT"))[:2].tolist() for _ in doses]
    cells = [[a * d + b * (4 - d) for d in row] for (a, b), row in zip(pairs, doses, strict=True)]
    table = pd.DataFrame(cells, [f"snp{k}" for k in range(90)], HERD.samples)
    values = read(table.rename_axis("marker")).to_numpy()
    assert_array_equal(abs(values - 2), abs(doses.T - 2))


def test_unusual_calls_are_kept_or_asked_about(read):
    table = FRAME.rename(columns={"snp0": "Rht-B1", "snp1": "Ppd-D1"})
    table.iloc[:5, 0] = 0.83
    assert_herd(read(table), table.to_numpy())
    table.iloc[:, :2] = np.linspace(0.03, 1.97, 48).reshape(24, 2)
    with pytest.raises(gk.InputError, match=r'"Rht-B1", "Ppd-D1".*"call_columns".*"not_calls"'):
        read(table)
    assert_herd(read(table, call_columns="Rht-B1,Ppd-D1"), table.to_numpy())
    assert_herd(read(table, not_calls="Rht-B1,Ppd-D1"), X[:, 2:])


def test_a_melted_table_has_its_individuals_where_the_records_say(read):
    table = FRAME.reset_index(names="line").melt("line")
    assert_herd(read(table.to_csv(index=False), known_samples=HERD.samples))


def test_dart_names_alone_do_not_give_the_coding(read):
    names = [f"{1004000 + k}|F|0-0:A>G" for k in range(20)]
    table = FRAME.T.set_axis(names).rename_axis("marker")
    with pytest.raises(gk.InputError, match=r"0/2/1.*0/1/2"):
        read(table)
    assert_array_equal(read(table, coding="0/1/2").to_numpy(), X)


@pytest.mark.parametrize("heading", ["", "Index", "lfd"])
def test_row_numbers_never_name_the_markers(read, heading):
    table = spelt("AA", "AB", "BB", "--").T.reset_index(names="Name").rename_axis(heading)
    assert list(read(table).markers.index) == list(HERD.markers.index)


def test_vendors_tables_are_read(read):
    letters = spelt("AA", "AB", "BB", "NC")
    studio = pd.concat(
        [letters.T.add_suffix(".GType"), (0 * FRAME.T + 0.8).add_suffix(".Score")], axis=1
    )
    assert_herd(read(studio.sort_index(axis=1).rename_axis("Name")))
    axiom = read(
        letters.T.assign(Chr_id=3, Start=np.arange(20) * 700 + 5).rename_axis("probeset_id")
    )
    assert_herd(axiom)
    assert axiom.markers.loc["snp1", ["chromosome", "position"]].tolist() == ["3", 705]
    kasp = spelt("T:T", "T:C", "C:C", "Uncallable").stack().rename("Call").reset_index()
    assert_herd(read(kasp.assign(X=1.3, Y=0.5).set_index("marker")))


def test_a_long_table_needs_evidence_for_its_columns_and_drops_conflicts(read):
    lines = "a,b,c\nx1,p1,0\nx1,p2,2\nx2,p1,1\nx2,p2,2\nx2,p2,0\nx3,p1,2\n"
    with pytest.raises(gk.InputError, match="sample_column"):
        read(lines)
    for options in {"sample_column": "a"}, {"known_samples": ["x1"]}:
        assert_array_equal(read(lines, **options).to_numpy(), [[0, 2], [1, np.nan], [2, np.nan]])


def test_fimpute_and_spaced_gene_contents_have_no_header_of_markers(read):
    strings = spelt("0", "3", "2", "5").sum(axis=1)
    assert_herd(read(strings.to_frame("Calls").assign(Chip=1)[["Chip", "Calls"]].to_csv(sep=" ")))
    contents = FRAME.fillna(1) * 0.9 + np.random.default_rng(0).uniform(0, 0.2, X.shape)
    assert_herd(read(contents.round(2).to_csv(sep=" ", header=False)), contents.round(2))


def test_dart_is_known_by_its_ids_whatever_was_trimmed(read):
    table = spelt("0", "2", "1", "-").T.set_axis(
        [f"{4000 + k}|F|0-20:A>C-20:A>C" for k in range(20)]
    )
    table.insert(0, "CallRate", 1)
    table.insert(1, "RepAvg", 1)
    genotypes = read(table.rename_axis("AlleleID"))
    assert_array_equal(genotypes.to_numpy(), X)
    assert set(genotypes.markers["counted_allele"]) == {"C"}


def test_dartag_has_its_names_above_the_header(read):
    table = spelt(*"012-").T.set_axis(np.arange(24) + 193000, axis=1).rename_axis("MarkerID")
    table.insert(0, "Variant", "A/G")
    stars = "*,*," + ",".join(["plate7"] * 24) + "\n*,*," + ",".join(HERD.samples) + "\n"
    assert_herd(read(stars + table.to_csv()))


def test_replicates_of_a_sample_must_agree(read):
    sparse = FRAME[:1].where(np.arange(20)[None] < 10)
    assert_array_equal(read(pd.concat([sparse, FRAME])).to_numpy(), X)
    with pytest.raises(gk.InputError, match=r'"cow0000", and their calls differ'):
        read(pd.concat([2 - FRAME[:1], FRAME]))


def test_relationships_are_never_genotypes(read):
    K = pd.DataFrame(np.corrcoef(np.nan_to_num(X)).clip(0).round(2), HERD.samples, HERD.samples)
    with pytest.raises(gk.InputError, match="relationships"):
        read(K, rows="samples", coding="0/1")
    with pytest.raises(gk.InputError, match="relationships"):
        gk.RRBLUP().fit(K, trait(X))


def test_a_model_remembers_its_coding_and_ploidy(read, tmp_path):
    y, inbred = pd.Series(trait(X), HERD.samples), (FRAME > 0).astype(int)
    trained = read(inbred, coding="0/1")
    gk.RRBLUP().fit(trained, y).save(tmp_path / "m")
    assert_array_equal(read(inbred, model=gk.load(tmp_path / "m")).to_numpy(), 2 * inbred)
    tetraploid = gk.RRBLUP().fit(read(FRAME + inbred * (np.arange(20) % 3)), y)
    assert read(FRAME[:2], model=tetraploid).ploidy == 4
    haploid = gk.RRBLUP().fit(read(inbred, ploidy=1), y)
    assert read(inbred.map("AG".__getitem__), model=haploid).to_numpy().max() == 1
    with pytest.raises(gk.InputError, match="heterozygous"):
        read(spelt(*"ARGN"), ploidy=1)


def test_arrays_get_the_checks_of_files():
    tetraploid = np.nan_to_num(X + calls(24, 20, seed=1), nan=-9)
    with pytest.raises(gk.InputError, match="-9, which looks like a code"):
        gk.Genotypes.from_array(tetraploid)
    with pytest.raises(gk.InputError, match='"plate" hold larger numbers'):
        gk.Genotypes.from_array(FRAME.assign(plate=np.arange(24) // 6 + 1))


def test_hapmap_reads_numbers_and_tassels_heterozygous_indel(read):
    header = "rs#\talleles\tchrom\tpos\tstrand" + "\tx" * 6 + "\ta\tb\tc\td\n"
    start = "s1\tA/-\t1\t5\t+" + "\tNA" * 6
    assert_array_equal(read(f"{header}{start}\tA\t0\t-\tA\n").to_numpy().T, [[0, 1, 2, 0]])
    assert_array_equal(read(f"{header}{start}\t0\t1\t2\tNA\n").to_numpy().T, [[0, 1, 2, np.nan]])


def recoded(values, path, words):
    """As PLINK writes it: the first word is the homozygote of this file's own minor allele."""
    minor = np.where(np.nanmean(values, axis=0) > 1, 2 - values, values)
    cells = np.array(words)[np.nan_to_num(2 - minor, nan=3).astype(int)]
    formats.write(
        path.with_suffix(".map"), [[1, f"m{j}", 0, j + 1] for j in range(values.shape[1])]
    )
    rows = [[*formats.family(f"{path.stem}{i}"), *row] for i, row in enumerate(cells)]
    return gk.read_genotypes(formats.write(path, rows, " "))


def test_files_that_each_number_their_own_alleles_do_not_meet(tmp_path):
    values, words = calls(200, 300, missing=0.02), ["1 1", "1 2", "2 2", "0 0"]
    training, candidates = (
        recoded(v, tmp_path / f"{n}.ped", words)
        for n, v in zip("ab", np.split(values, 2), strict=True)
    )
    model = gk.RRBLUP().fit(training[:], pd.Series(trait(values[:100]), training.samples))
    with pytest.raises(gk.InputError, match="own minor allele"):
        model.breeding_values(candidates)
    whole = recoded(values, tmp_path / "c.ped", words)
    assert (
        len(gk.RRBLUP().fit(whole[:100], trait(values[:100])).breeding_values(whole[100:, 1:]))
        == 100
    )
    zero_one = recoded(values, tmp_path / "d.ped", ["0 0", "0 1", "1 1", "9 9"])
    assert_array_equal(np.abs(zero_one.to_numpy() - 1), np.abs(values - 1))


def test_workbooks_zips_pipes_and_bars_hold_genotypes(read, tmp_path):
    assert_herd(read(FRAME.to_csv(sep="|")))
    FRAME.to_excel(tmp_path / "calls.xlsx")
    assert_herd(gk.read_genotypes(tmp_path / "calls.xlsx"))
    gk.write_bed(HERD, tmp_path / "herd")
    with zipfile.ZipFile(tmp_path / "herd.zip", "w") as archive:
        for member in tmp_path.glob("herd.[bf]*"):
            archive.write(member, f"lab/{member.name}")
    assert_herd(gk.read_genotypes(tmp_path / "herd.zip"))
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        threading.Thread(target=FRAME.to_csv, args=[tmp_path / "pipe"]).start()
        assert_herd(gk.read_genotypes(tmp_path / "pipe"))


@pytest.mark.parametrize("name", formats.FORMATS)
@pytest.mark.parametrize("held", [0, 1 << 28])
def test_every_format_streams_and_gives_only_those_asked_for(tmp_path, monkeypatch, name, held):
    path = formats.FORMATS[name](named(calls(600, 9, missing=0.05)), tmp_path / "herd")
    whole = gk.read_genotypes(path)
    monkeypatch.setattr(body, "_CHUNK_CHARACTERS", 3000)
    for module in store, survey:
        monkeypatch.setattr(module, "MOST_HELD_BYTES", held)
    parts = list(gk.stream_genotypes(path, part_bytes=500))
    assert len(parts) > 2
    assert_array_equal(np.vstack([part.to_numpy() for part in parts]), whole.to_numpy())
    wanted = ["cow0003", "cow0300", "cow0599"]
    few = gk.read_genotypes(path, samples=[*wanted, "stray"])
    assert list(few.samples) == wanted
    assert_array_equal(few.to_numpy(), whole[wanted].to_numpy())


def test_doses_wait_on_disk_unchanged(read, monkeypatch):
    doses = pd.DataFrame(calls(600, 5) * 0.75 + 0.25).add_prefix("snp").add_prefix("c", axis=0)
    monkeypatch.setattr(store, "MOST_HELD_BYTES", 0)
    assert_array_equal(
        read(doses.T, samples=["c300", "c599"]).to_numpy(), doses.loc[["c300", "c599"]]
    )


@pytest.fixture
def records(tmp_path):
    def records(text, encoding=None, **options):
        (tmp_path / "r.csv").write_text(text, encoding or "utf-8")
        return gk.read_phenotypes(tmp_path / "r.csv", encoding=encoding, **options)

    return records


@pytest.mark.parametrize(
    "text",
    [
        "Ort,Sorte,y\nE1,3,1.5\nE1,1,2.5\nE2,2,3.5\n",
        "Plot,Nummer,y\n1,3,1.5\n2,1,2.5\n3,2,3.5\n",
        "ID,taxa,y\nPI7,3,1.5\nPI8,1,2.5\nPI9,2,3.5\n",
        ",Sorte,y\n1,3,1.5\n2,1,2.5\n3,2,3.5\nMeasured in June\n",
        "<Phenotype>\t\t\nfactor\ttaxa\tdata\nOrt\tSorte\ty\nE1\t3\t1.5\nE1\t1\t2.5\nE2\t2\t3.5\n",
        "<Trait>\ty\n<Header name=env>\tA\n3\t1.5\n1\t2.5\n2\t3.5\n9\t-99\n",
        "line,trait,value\n3,y,1.5\n3,note,tall\n1,y,2.5\n2,y,3.5\n",
    ],
)
def test_the_ids_are_the_column_that_the_other_file_knows(records, text):
    y = records(text, known_ids=["1", "2", "3"])["y"].dropna()
    assert y.to_dict() == {"3": 1.5, "1": 2.5, "2": 3.5}


def test_two_columns_that_both_match_are_named(records):
    with pytest.raises(gk.InputError, match=r'"Parzelle".*"Sorte".*id_column'):
        records("Parzelle,Sorte,y\n1,3,1.5\n2,1,2.5\n3,2,3.5\n", known_ids=["1", "2", "3"])


def test_daughters_records_are_not_given_to_their_genotyped_sires(records):
    assert list(records("cow,sire,y\na,S,1.5\nb,T,2.5\n", known_ids=["S", "T"]).index) == ["a", "b"]


def test_a_column_of_several_traits_is_not_a_trait(records):
    with pytest.raises(gk.InputError, match=r'several traits.*"y", "z"'):
        gk.numeric_column(records("id,trait,value\na,y,1\na,z,2\n"), "value")


def test_ids_meet_across_unicode_forms_encodings_and_plink_families(read, records, tmp_path):
    genotypes = read("id,snp1,snp2\nZoe\N{COMBINING DIAERESIS},0,2\nx,2,1\n")
    assert records("id,y\nZoë,1\n").index[0] == genotypes.samples[0]
    assert records("编号,株高\n品系,1.5\n", "gbk")["株高"].to_dict() == {"品系": 1.5}
    gk.write_bed(HERD[:3], tmp_path / "herd")
    for fam, table, expected in [
        (["A 1", "B 1", "B 2"], "A,1,5\nB,2,6\n", ["A_1", "B_2"]),
        (["A 1", "B 2", "B 3"], "A,1,5\nB,1,6\n", ["1", "B_1"]),
    ]:
        (tmp_path / "herd.fam").write_text("".join(f"{key} 0 0 0 -9\n" for key in fam))
        genotypes = gk.read_genotypes(tmp_path / "herd.bed")
        assert list(records("FID,IID,y\n" + table, known_ids=genotypes).index) == expected


def test_letter_case_makes_no_levels_unless_it_may_be_meant(records):
    table = records(
        "id,sex,gene,pen\n"
        + "".join(
            f"x{k},{'FfMm'[k % 4]},{['AA', 'Aa', 'aa'][k % 3]},{'abcdeA'[k % 6]}\n"
            for k in range(12)
        )
    )
    assert gk.factor_column(table, "sex").nunique() == 2
    assert gk.factor_column(table, "gene").nunique() == 3
    with pytest.raises(gk.InputError, match="letter_case"):
        gk.factor_column(table, "pen")
    assert [
        gk.factor_column(table, "pen", letter_case=c).nunique() for c in ("keep", "ignore")
    ] == [6, 5]
    sexes = pd.Series(list("FfMm" * 6), HERD.samples, name="sex")
    model = gk.RRBLUP().fit(HERD, trait(X), fixed=sexes)
    assert len(model.fixed_effects_) == 2
    assert_allclose(*(model.predict(HERD, fixed=s) for s in (sexes, sexes.str.upper())))


def test_a_workbooks_numbers_do_not_follow_the_decimal_mark_of_its_text(tmp_path):
    book = Workbook()
    for row in ["id", "y", "z"], ["a", 1.125, "1,5"], ["b", 2.375, "2,5"]:
        book.active.append(row)
    book.save(tmp_path / "r.xlsx")
    assert_array_equal(gk.read_phenotypes(tmp_path / "r.xlsx"), [[1.125, 1.5], [2.375, 2.5]])
