"""The model file: a zip archive of one JSON description and NumPy arrays. Nothing is pickled."""

import json
import zipfile
import zlib
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gebvkit import __version__
from gebvkit.errors import InputError
from gebvkit.io.output import atomic_write

FORMAT = 1
_DESCRIPTION = "model.json"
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


def write_model(
    path: str | PathLike[str], method: str, parameters: dict[str, Any], fitted: dict[str, Any]
) -> None:
    """Parameters that are objects, such as a scheme with its labels, are left out."""
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        plain = {name: value for name, value in parameters.items() if _is_plain(value)}
        description = {
            "format": FORMAT,
            "version": __version__,
            "method": method,
            "parameters": _encode(plain, archive),
            "fitted": _encode(fitted, archive),
        }
        # Entries carry no time, so that equal models give equal files.
        archive.writestr(
            zipfile.ZipInfo(_DESCRIPTION), json.dumps(description), zipfile.ZIP_DEFLATED, 1
        )


def read_model(path: str | PathLike[str]) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The method, its parameters and its fitted attributes."""
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            with zipfile.ZipFile(file) as archive:
                description = json.loads(archive.read(_DESCRIPTION))
                if description["format"] <= FORMAT:
                    parts = (
                        _decode(description[part], archive) for part in ("parameters", "fitted")
                    )
                    return description["method"], next(parts), next(parts)
        except _DAMAGE as cause:
            raise InputError(f"{path} is not a gebvkit model file, or is damaged.") from cause
    raise InputError(
        f"{path} has format {description['format']}, and gebvkit {__version__} reads up to "
        f"{FORMAT}. Upgrade gebvkit."
    )


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or np.isscalar(value)


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """A JSON object always has one key, which names the kind of its value."""
    match value:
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
