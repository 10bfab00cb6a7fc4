"""One data set, written in a random layout such as people and programs produce."""

import numpy as np
import pandas as pd

SPELLINGS = [
    ("0", "1", "2", "NA"),
    ("0", "1", "2", "-9"),
    ("0.0", "1.0", "2.0", ""),
    ("0", "0.5", "1", "NaN"),
    ("AA", "AB", "BB", "--"),
    ("A", "H", "B", "-"),
    ("B", "H", "D", "U"),
    ("CC", "CT", "TT", "NN"),
    ("C", "Y", "T", "N"),
    ("C", "C/T", "T", "-"),
    ("A:A", "G:A", "G:G", "?"),
    ("11", "12", "22", "00"),
    ("0/0", "0/1", "1/1", "./."),
    ("ss", "sr", "rr", "."),
]


def _pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def _some(rng, columns, chance):
    return {name: values for name, values in columns.items() if rng.random() < chance}


def _about_samples(rng, n):
    return {
        _pick(rng, "plate", "Charge", "tray"): 1 + np.arange(n) * 4 // n,
        _pick(rng, "sex", "Gender", "Geschlecht"): rng.choice(
            _pick(rng, ["F", "M"], ["female", "male"]), n
        ),
        _pick(rng, "call_rate", "QC", "quality"): rng.uniform(0.9, 1, n).round(3),
        _pick(rng, "notes", "Bemerkung"): rng.choice(["", "", "ran twice", "low DNA"], n),
        _pick(rng, "Origin", "pop"): rng.choice(["north", "south"], n),
    }


def _about_markers(rng, p):
    return {
        _pick(rng, "Chr", "chromosome", "LG", "Kromosom"): 1 + np.arange(p) * 7 // p,
        _pick(rng, "Position", "bp", "Lage"): 1000 * np.arange(1, p + 1) ** 2,
        _pick(rng, "MAF", "p", "Fraktion"): rng.uniform(0.05, 0.5, p).round(3),
        _pick(rng, "Total", "n called"): rng.integers(30, 41, p),
    }


def _write(rng, frame, path, shuffled):
    """`shuffled` columns go anywhere near the ends. Row numbers, a title and a footer may come."""
    names = [name for name in frame if name not in shuffled]
    for name in shuffled:
        names.insert(_pick(rng, 0, 0, 1, len(names)), name)
    frame, separator = frame[names], _pick(rng, ",", ",", "\t", ";", "|")
    if rng.random() < 0.3:
        frame.insert(
            0, _pick(rng, "", "No", "Index", "lfd"), np.arange(len(frame)) + rng.integers(2)
        )
    text = frame.to_csv(sep=separator, index=False, lineterminator=_pick(rng, "\n", "\r\n"))
    title, footer = (
        _pick(rng, "", "", "Trial of spring 2021\n\n"),
        _pick(rng, "", "", "\nExported by the lab\n"),
    )
    path.write_text(title + text + footer)


def write_genotypes(rng, X, samples, markers, path):
    words = np.array(_pick(rng, *SPELLINGS), dtype=object)[np.nan_to_num(X, nan=3).astype(int)]
    sample, marker = (
        _pick(rng, "id", "Sample_ID", "Tier", "taxa"),
        _pick(rng, "marker", "SNP Name", "Sonde"),
    )
    calls, layout = (
        pd.DataFrame(words, pd.Index(samples, name=sample), pd.Index(markers, name=marker)),
        rng.integers(5),
    )
    if layout == 4:
        frame = calls.stack().rename(_pick(rng, "call", "Genotype", "Befund")).reset_index()
        frame = frame.assign(**_some(rng, {"X": rng.uniform(0, 3, len(frame)).round(2)}, 0.3))
        return _write(rng, frame.sort_values(_pick(rng, sample, marker)), path, list(frame))
    beside, below = _about_samples(rng, len(samples)), _about_markers(rng, len(markers))
    if layout >= 2:
        calls, beside, below = calls.T, below, beside
    rows = pd.DataFrame(_some(rng, below, 0.15), calls.columns).T
    frame = calls.assign(**(beside := _some(rng, beside, 0.3)))
    frame = pd.concat(_pick(rng, [rows, frame], [frame, rows])).rename_axis(calls.index.name)
    frame = frame.astype(object).where(frame.notna(), "").reset_index()
    return _write(rng, frame, path, [*beside, *[calls.index.name] * (rng.random() < 0.3)])


def write_records(rng, y, samples, path):
    n, order = len(y), rng.permutation(len(y))
    frame = pd.DataFrame(
        {_pick(rng, "id", "Genotype", "Sorte", "GID", "entry"): samples, "y": y}
    ).iloc[order]
    others = {
        _pick(rng, "Plot", "Parzelle"): 101 + np.arange(n),
        _pick(rng, "Env", "Ort"): rng.choice(["E1", "E2"], n),
        "height": rng.integers(60, 120, n),
    }
    frame = frame.assign(**_some(rng, others, 0.5))
    _write(rng, frame, path, list(frame))
