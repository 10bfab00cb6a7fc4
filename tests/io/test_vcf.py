"""VCF and BCF: the rules for calls, the faults that are named, and every way to store the text."""

import _thread
import bz2
import gzip
import logging
import lzma
import re
import shutil
import struct
import subprocess
import sys
import threading
import warnings
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from xopen import xopen

import gebvkit as gk
from gebvkit.errors import GebvkitWarning
from gebvkit.io import bgzf, vcf
from gebvkit.runtime import job

NAN = np.nan
COLUMNS = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"


def text_of(*records, alt="G"):
    """A record is its FORMAT and samples, with spaces between. The first is on line 3."""
    names = " ".join(f"s{k}" for k in range(records[0].count(" ")))
    lines = [f"1 {j + 1} m{j} A {alt} . . . {record}" for j, record in enumerate(records)]
    return "\n".join(["##fileformat=VCFv4.4", f"{COLUMNS} {names}", *lines, ""]).replace(" ", "\t")


def bgzipped(data, block=60):
    def member(part):
        body = zlib.compress(part, wbits=-15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
        return header + body + struct.pack("<II", zlib.crc32(part), len(part))

    return b"".join(member(data[at : at + block]) for at in range(0, len(data), block)) + member(
        b""
    )


def as_bcf(text, folder):
    cyvcf2 = pytest.importorskip("cyvcf2")
    (folder / "source.vcf").write_text(text)
    source = cyvcf2.VCF(str(folder / "source.vcf"))
    source.add_to_header("##contig=<ID=1>")
    source.add_to_header('##FORMAT=<ID=GT,Number=1,Type=String,Description="">')
    source.add_to_header('##FORMAT=<ID=DS,Number=A,Type=Float,Description="">')
    writer = cyvcf2.Writer(str(folder / "calls.bcf"), source, mode="wb")
    for record in source:
        writer.write_record(record)
    writer.close()
    return (folder / "calls.bcf").read_bytes()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "calls"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return gk.read_genotypes(path, **options)

    return read


CALLS = {
    "plain": (["GT 0/0 0|1 1/1 ./. .|."], {}, [[0, 1, 2, NAN, NAN]], 2),
    "haploid among diploid": (["GT 0/1 1 0 ."], {}, [[1, 2, 0, NAN]], 2),
    "haploid first": (["GT 1 0", "GT 0/1 1/1"], {}, [[2, 0], [1, 2]], 2),
    "wholly haploid": (["GT 1 0 ./.", "GT . 1 1"], {}, [[1, 0, NAN], [NAN, 1, 1]], 1),
    "haploid as diploid": (["GT 1 0 ."], {"ploidy": 2}, [[2, 0, NAN]], 2),
    "haploid as given": (["GT 1 0 ."], {"ploidy": 1}, [[1, 0, NAN]], 1),
    "tetraploid": (["GT 0/0/0/1 1/1/1/1 ."], {"ploidy": 4}, [[1, 4, NAN]], 4),
    "leading phase": (["GT |0|1 /1/1 |1"], {}, [[1, 2, 2]], 2),
    "as long as plain calls": (["GT 0/1:7 1"], {}, [[1, 2]], 2),
    "GT not first": (["DP:GT 7:0/1 8 9:1/1"], {}, [[1, NAN, 2]], 2),
    "no GT in a record": (["DP 4 5", "GT 0/1 1/1"], {}, [[NAN, NAN], [1, 2]], 2),
    "nothing called": (["GT . ."], {}, [[NAN, NAN]], 2),
    "DS alone": (["DP 1 2 3", "DS .5 1e-1 2."], {}, [[NAN] * 3, [0.5, 0.1, 2]], 2),
    "DS missing": (["DP:DS 1:. 1 1:-1 1:nan 1:1"], {}, [[NAN] * 4 + [1]], 2),
    "DS before GT": (["DS:GT 0.25:1 1.5:1/1"], {"field": "DS"}, [[0.5, 1.5]], 2),
    "DS, missing first": (
        ["GT:DS .:. .:1.5", "GT:DS 1/1:1.9 0/0:0"],
        {"field": "DS"},
        [[NAN, 1.5], [1.9, 0]],
        2,
    ),
    "DS, haploid first": (
        ["GT:DS 1:0.9 .:0.5", "GT:DS 1/1:1.9 0/0:0"],
        {"field": "DS"},
        [[1.8, 1], [1.9, 0]],
        2,
    ),
    "DS, wholly haploid": (["GT:DS 1:0.9 0:0.1"], {"field": "DS"}, [[0.9, 0.1]], 1),
    "DS, tetraploid": (["GT:DS ./././.:3.5 ./././.:1"], {"field": "DS"}, [[3.5, 1]], 4),
    "DS above GT": (["GT:DS 0/1:3 0/1:1"], {"field": "DS", "ploidy": 4}, [[3, 1]], 4),
}


@pytest.mark.parametrize("chunk", [7, 1 << 20])
@pytest.mark.parametrize("case", CALLS)
def test_calls_have_their_values(read, monkeypatch, case, chunk):
    records, options, expected, ploidy = CALLS[case]
    monkeypatch.setattr(vcf, "_CHUNK_BYTES", chunk)
    genotypes = read(text_of(*records), **options)
    assert_allclose(genotypes.to_numpy().T, expected, rtol=1e-7)
    assert genotypes.ploidy == ploidy


def test_all_but_ref_count_and_partly_missing_calls_are_missing(read, caplog):
    text = text_of("GT:DS 0/2:0,0.9 ./1:1,0 1:. 1|2:1,1", alt="C,G").replace("m0", ".")
    with caplog.at_level(logging.INFO, "gebvkit"):
        genotypes = read(text)
    assert_array_equal(genotypes.to_numpy()[:, 0], [1, NAN, 2, 2])
    assert list(genotypes.markers.index) == ["1:1:A:C,G"]
    for note in "1 partly missing", "Haploid calls", '"field" to DS', "several alleles":
        assert caplog.text.count(note) == 1
    assert_allclose(read(text, field="DS").to_numpy()[:, 0], [0.9, 1, NAN, 2], atol=1e-7)


def test_mixed_ploidy_in_a_polyploid_file_is_taken_as_written_with_a_warning(read, monkeypatch):
    monkeypatch.setattr(vcf, "_CHUNK_BYTES", 7)
    with pytest.warns(GebvkitWarning, match="from 1 to 4 alleles"):
        genotypes = read(text_of("GT 1 0", "GT 1/1 1", "GT 0/1/1/1 1"))
    assert_array_equal(genotypes.to_numpy().T, [[1, 0], [2, 1], [3, 1]])
    assert genotypes.ploidy == 4


def test_haploid_dosages_that_reach_two_are_not_doubled(read):
    with pytest.warns(GebvkitWarning, match="no haploid dosage is doubled"):
        genotypes = read(text_of("GT:DS 1:1.75 0:0.25 0/1:1"), field="DS")
    assert_array_equal(genotypes.to_numpy().T, [[1.75, 0.25, 1]])


GOOD = text_of("GT 0/1 1/1", "GT 0/0 0/1")
SPELLINGS = {
    "space in the header": GOOD.replace("\tID", "\tID "),
    "blank lines": GOOD.replace("\n1\t2", "\n\n1\t2") + "\n \n",
    "no last line feed": GOOD[:-1],
    "CRLF": GOOD.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + GOOD,
    "trailing tabs": GOOD.replace("\n", "\t\n"),
}


@pytest.mark.parametrize("case", SPELLINGS)
def test_harmless_spellings_change_nothing(tmp_path, case):
    (tmp_path / "a.vcf").write_bytes(SPELLINGS[case].encode())
    genotypes = gk.read_genotypes(tmp_path / "a.vcf")
    assert_array_equal(genotypes.to_numpy().T, [[1, 2], [0, 1]])
    assert [*genotypes.samples, *genotypes.markers.index] == ["s0", "s1", "m0", "m1"]


def test_positions_may_be_large(read):
    text = GOOD.replace("\t1\tm0", "\t5000000001\tm0").replace("\t2\tm1", "\t1e+05\tm1")
    assert list(read(text).markers["position"]) == [5_000_000_001, 100_000]


def test_names_are_decoded_as_the_option_says(read, tmp_path):
    text = GOOD.replace("s1", "Bjørn")
    assert read(text).samples[1] == "Bjørn"
    with pytest.raises(gk.InputError, match=r'"Bj.rn" is not in utf-8.*"encoding"'):
        read(text.encode("cp1252"))
    assert gk.read_genotypes(tmp_path / "calls", encoding="cp1252").samples[1] == "Bjørn"


FAULTS = {
    'line 4 has the GT "0/7" in column 11. .* ALT lacks': text_of("GT 0/0 0/0", "GT 0/0 0/7"),
    'line 3 has the GT "0/x" in column 10': text_of("GT 0/x 0/0", "GT 0/y 0/0"),
    'line 3 has the GT "" in column 10': text_of("GT  0/0"),
    'line 3 has the GT "0/9{30}"': text_of("GT 0/" + "9" * 30),
    'line 3 has the DS "1.2.3"': text_of("DS 1.2.3"),
    'line 3 has the DS "1e99"': text_of("DS 1e99"),
    'line 3 has the DS "0,5".* more values': text_of("DS 0,5"),
    'line 4 has a dosage of 3.5.*"ploidy"': text_of("DS 1", "DS 3.5"),
    "line 4 has 10 tab-separated fields.* 11": text_of("GT 0/0 0/0", "GT 0/0"),
    "line 4 has 12 tab-separated fields": text_of("GT 0/0 0/0", "GT 0/0 0/0 0/0"),
    "line 4 has 11 tab-separated fields": text_of("GT 0/0", "DP 1 2"),
    'line 4 has the position "-2"': GOOD.replace("\t2\tm1", "\t-2\tm1"),
    "line 4 holds a zero byte": GOOD.replace("m1", "m\0"),
    "line 6 starts a second header": GOOD + GOOD,
    "ends inside line 4.*cut": GOOD[:-2],
    "ends inside line 4.*line break": GOOD[:-3],
    "ends inside line 3": text_of("GT:DS 0/1:1")[:-4],
    "ends before its #CHROM line": "##fileformat=VCFv4.2\n##contig",
    'line 2 .* "NAME" in column 3 where VCF has ID': GOOD.replace("\tID", "\tNAME"),
    "line 2 .* with tabs": GOOD.replace("\t", " "),
    "LF or CRLF": GOOD.replace("\n", "\r"),
    "more than one individual with the id": GOOD.replace("s1", "s0"),
    "no samples": GOOD.replace("\ts0\ts1", ""),
    "no records with GT": text_of("DP 1 2"),
    "lacks the block that ends": bgzipped(GOOD.encode())[:-28],
}


@pytest.mark.parametrize("chunk", [7, 1 << 20])
@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_line(read, monkeypatch, message, chunk):
    monkeypatch.setattr(vcf, "_CHUNK_BYTES", chunk)
    with pytest.raises(gk.InputError, match=f"calls.*{message}"):
        read(FAULTS[message])


@pytest.mark.parametrize(("call", "ploidy"), [("0/1", 4), ("0/1", 1), ("0/0/0/1", 2), ("1", 4)])
def test_calls_of_another_ploidy_than_the_given_one_are_refused(read, call, ploidy):
    with pytest.raises(gk.InputError, match=f"ploidy {call.count('/') + 1}, not {ploidy}"):
        read(text_of(f"GT {call}"), ploidy=ploidy)


def test_the_first_fault_is_reported_whichever_thread_meets_it(read):
    records = ["GT" + " 0/1" * 500] * 2000
    records[700:] = ["GT" + " 0/2" * 500] * 1300
    with job(2), pytest.raises(gk.InputError, match="line 703 "):
        read(text_of(*records))


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_other_compressions_are_read(tmp_path, ending):
    with xopen(tmp_path / f"a.vcf.{ending}", "wb", threads=0) as file:
        file.write(GOOD.encode())
    assert_array_equal(gk.read_genotypes(tmp_path / f"a.vcf.{ending}").to_numpy(), [[1, 0], [2, 1]])


@pytest.mark.parametrize("library", [bgzf.zlib, zlib])
def test_damage_to_a_bgzf_block_is_refused_or_changes_nothing(tmp_path, monkeypatch, library):
    monkeypatch.setattr(bgzf, "zlib", library)
    whole, refused = bgzipped(GOOD.encode()), 0
    for at in range(16, len(whole)):
        (tmp_path / "a").write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        try:
            genotypes = gk.read_genotypes(tmp_path / "a")
        except gk.InputError:
            refused += 1
        else:
            assert_array_equal(genotypes.to_numpy(), [[1, 0], [2, 1]])
    assert refused > len(whole) / 2


def test_ctrl_c_stops_the_reading_and_its_threads(read, monkeypatch):
    inflate, batches = bgzf._inflate, []

    def interrupting(path, blocks):
        batches.append(blocks)
        if len(batches) == 50:
            _thread.interrupt_main()
        return inflate(path, blocks)

    monkeypatch.setattr(vcf, "_CHUNK_BYTES", 1)
    monkeypatch.setattr(bgzf, "_inflate", interrupting)
    before = threading.active_count()
    with job(2), pytest.raises(KeyboardInterrupt):
        read(bgzipped(text_of(*["GT 0/1 1/1"] * 2000).encode()))
    assert len(batches) < 60
    assert threading.active_count() == before


def test_bcf_follows_the_same_rules(read, tmp_path):
    content = as_bcf(text_of("GT:DS 1:0.9 0:0.25", "GT:DS 0/1:1.125 ./1:."), tmp_path)
    assert_array_equal(read(content).to_numpy().T, [[2, 0], [1, NAN]])
    assert_allclose(read(content, field="DS").to_numpy().T, [[1.8, 0.5], [1.125, NAN]], rtol=1e-7)
    with pytest.raises(gk.InputError, match='record 2 has the GT "0/7"'):
        read(as_bcf(text_of("GT 0/0", "GT 0/7"), tmp_path))


def test_only_bcf_needs_cyvcf2(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "cyvcf2", None)
    assert read(GOOD).shape == (2, 2)
    with pytest.raises(gk.InputError, match=r"pip install cyvcf2"):
        read(b"BCF\2\2" + bytes(20))


def reference(records, field):
    """Markers by individuals, and the ploidy, straight from the rules."""
    rows = []
    for keys, *samples in map(str.split, records):
        rows.append([dict(zip(keys.split(":"), s.split(":"), strict=False)) for s in samples])
        for entry in rows[-1]:
            entry["GT"] = re.findall(r"[^/|]+", entry.get("GT", "./."))
    called = [len(entry["GT"]) for row in rows for entry in row if "." not in entry["GT"]]
    ploidy = max(called, default=None)

    def value(entry):
        factor = 2 if ploidy == 2 and len(entry["GT"]) == 1 else 1
        if field == "DS":
            return NAN if entry.get("DS", ".") == "." else factor * float(entry["DS"])
        return NAN if "." in entry["GT"] else factor * sum(a != "0" for a in entry["GT"])

    return [[value(entry) for entry in row] for row in rows], ploidy


def random_record(rng, n, ploidies):
    keys = rng.choice(["GT", "GT", "GT:DS", "GT:AD:DS:PL"])
    alleles = [["0", "1"], ["0", "1", "2", "11"]][rng.integers(4) // 3]
    tidy = rng.random() < 0.6

    def sample():
        ploidy = ploidies[0] if tidy else rng.choice(ploidies)
        call = list(rng.choice(alleles, ploidy))
        if ploidy > 1 and rng.random() < 0.1:
            call = ["."] * ploidy if tidy else [".", *call[1:]]
        joint = rng.choice(["/", "|"])
        entries = {
            "GT": ("" if tidy or rng.random() < 0.9 else joint) + joint.join(call),
            "DS": rng.choice([".", "1", f"{rng.random():.3f}", f"{rng.random():.2e}"]),
        }
        written = [entries.get(key, "10,3") for key in keys.split(":")]
        return ":".join(written if tidy else written[: rng.integers(1, 6)])

    return " ".join([keys, *(sample() for _ in range(n))])


@settings(max_examples=120)
@given(
    st.integers(0, 10**6),
    st.sampled_from([(2,), (2, 1), (1, 2), (1,), (4,), (2, 1, 6)]),
    st.sampled_from(["GT", "DS"]),
    st.sampled_from([bytes, bgzipped, gzip.compress, bz2.compress, lzma.compress]),
    st.sampled_from([50, 1000, 1 << 20]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_random_files_agree_with_a_slow_reference(
    tmp_path_factory, seed, ploidies, field, compress, chunk, ending
):
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 3, 17, 64, 131])
    records = [random_record(rng, n, ploidies) for _ in range(rng.integers(1, 12))]
    records.append("GT:DS" + f" {'/'.join('0' * ploidies[0])}:0" * n)
    text = text_of(*records, alt=",".join("C" * k for k in range(1, 12)))
    path = tmp_path_factory.mktemp("random") / "calls"
    path.write_bytes(compress(text.replace("\n", ending).encode()))
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore", GebvkitWarning)
        patch.setattr(vcf, "_CHUNK_BYTES", chunk)
        genotypes = gk.read_genotypes(path, field=field)
    expected, ploidy = reference(records, field)
    assert_array_equal(genotypes.to_numpy().T, np.float32(expected))
    assert genotypes.ploidy == ploidy


def examples(shared):
    for path in sorted((shared / "formats" / "vcf").iterdir()):
        if "no_genotypes" not in path.name:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", GebvkitWarning)
                yield path, gk.read_genotypes(path)


def output_of(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_the_public_examples_have_the_calls_that_bcftools_prints(shared):
    for path, genotypes in examples(shared):
        records = output_of("bcftools", "query", "-f", r"GT[ %GT]\n", path).splitlines()
        expected, ploidy = reference(records, "GT")
        assert_array_equal(genotypes.to_numpy().T, expected, err_msg=path.name)
        assert genotypes.ploidy == ploidy


def test_the_diploid_public_examples_have_the_calls_that_plink_writes(shared, tmp_path):
    for path, genotypes in examples(shared):
        if genotypes.ploidy != 2 or path.name == "passed_body_alt.vcf":  # PLINK refuses its ALT
            continue
        plink = ["plink2", "--allow-extra-chr", "--out", tmp_path / "p"]
        source = ["--bcf" if path.suffix == ".bcf" else "--vcf", path, "--vcf-half-call", "m"]
        output_of(*plink, *source, "--double-id", "--make-pgen", "--sort-vars")
        output_of(*plink, "--pfile", tmp_path / "p", "--export", "Av")
        table = pd.read_csv(tmp_path / "p.traw", sep="\t")
        ours = zip(genotypes.markers["position"], genotypes.to_numpy().T, strict=True)
        theirs = zip(table["POS"], 2 - table.iloc[:, 6:].to_numpy(float), strict=True)
        listed = [
            sorted((position, *np.nan_to_num(calls, nan=-1)) for position, calls in markers)
            for markers in (ours, theirs)
        ]
        assert listed[0] == listed[1], path.name
