"""Text files, whether compressed or not."""

from os import PathLike

from charset_normalizer import from_bytes
from xopen import xopen

from gebvkit.errors import InputError

FilePath = str | PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: FilePath) -> str:
    """The text of a file in UTF-8, UTF-16 or cp1252, without its byte-order mark."""
    try:
        with xopen(path, "rb", threads=0) as file:
            data = file.read()
    except Exception as error:  # Each compression library has an error class of its own.
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot read {path}: {reason}. Check the name, and that the file is complete."
        ) from error
    # The library's scores are made for prose: on tables they reject or garble valid UTF-8.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or cp1252. Save it as CSV in UTF-8.")
    return str(match)
