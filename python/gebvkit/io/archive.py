"""Model files and checkpoints: a zip of one JSON description and NumPy arrays, with no pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gebvkit._core as _core
from gebvkit import __version__
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.pedigree import Pedigree
from gebvkit.errors import InputError
from gebvkit.io.output import atomic_write
from gebvkit.io.text import FilePath

FORMAT = 1
_DESCRIPTION = "gebvkit.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    OSError,
)


def write_archive(path: FilePath, kind: str, content: dict[str, Any]) -> None:
    """`content` may nest numbers, text, lists, mappings, arrays and pandas objects."""
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        header = {"format": FORMAT, "kind": kind, "version": __version__}
        description = json.dumps(header | {"content": _encode(content, archive)})
        # Entries carry no time, so that equal contents give equal files.
        archive.writestr(zipfile.ZipInfo(_DESCRIPTION), description, zipfile.ZIP_DEFLATED, 1)


def read_archive(path: FilePath, kind: str) -> dict[str, Any]:
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                description = json.loads(archive.read(_DESCRIPTION))
                if description["format"] > FORMAT:
                    problem = f"has format {description['format']}, which is newer. Upgrade gebvkit"
                elif description["kind"] != kind:
                    problem = f"is a {description['kind']}, not a {kind}"
                else:
                    return _decode(description["content"], archive)
        except _DAMAGE as cause:
            raise InputError(f"{path} is not a gebvkit {kind}, or is damaged.") from cause
    raise InputError(f"{path} {problem}.")


def is_model_file(path: FilePath) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read(_DESCRIPTION))["kind"] == "model file"
    except _DAMAGE:
        return False


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """A JSON object always has one key, which names the kind of its value."""
    match value:
        case Genotypes():
            parts = [value.calls.state(), value.samples, value.markers, value.ploidy]
            return {"genotypes": _encode(parts, archive)}
        case Pedigree():
            return {"pedigree": _encode(value.table, archive)}
        case pd.DataFrame() if value.size and value.index.equals(value.columns):
            return {"matrix": _encode([value.index, value.to_numpy()], archive)}
        case pd.DataFrame():
            columns = {name: column.to_numpy() for name, column in value.items()}
            return {"table": _encode([value.index, columns], archive)}
        case pd.Series():
            return {"series": _encode([value.index, value.to_numpy(), value.name], archive)}
        case pd.Index():
            return {"index": _encode([value.to_numpy(), value.name], archive)}
        case np.ndarray() if value.dtype == object:
            return {"text": np.where(pd.isna(value), None, value).tolist()}  # type: ignore[call-overload]
        case np.ndarray():
            name = f"{len(archive.namelist())}.npy"
            with archive.open(name, "w", force_zip64=True) as entry:
                np.save(entry, value, allow_pickle=False)
            return {"array": name}
        case dict():
            return {"mapping": {name: _encode(item, archive) for name, item in value.items()}}
        case list() | tuple():
            return [_encode(item, archive) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case {"genotypes": parts}:
            state, *labels = _decode(parts, archive)
            return Genotypes(_core.Calls.from_state(tuple(state)), *labels)
        case {"pedigree": table}:
            return Pedigree(_decode(table, archive))
        case {"matrix": parts}:
            index, values = _decode(parts, archive)
            return pd.DataFrame(values, index, index)
        case {"table": parts}:
            index, columns = _decode(parts, archive)
            return pd.DataFrame(columns, index)
        case {"series": parts}:
            index, values, name = _decode(parts, archive)
            return pd.Series(values, index, name=name)
        case {"index": parts}:
            values, name = _decode(parts, archive)
            return pd.Index(values, name=name)
        case {"text": items}:
            return pd.array(items, dtype="str")
        case {"array": name}:
            with archive.open(name) as entry:
                return np.lib.format.read_array(entry, allow_pickle=False)
        case {"mapping": items}:
            return {name: _decode(item, archive) for name, item in items.items()}
        case list():
            return [_decode(item, archive) for item in value]
    return value
