"""BGZF, the gzip that bgzip writes. Its blocks are independent, so threads inflate them."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from gebvkit.errors import InputError
from gebvkit.io.text import Source
from gebvkit.runtime import thread_count

try:
    from isal import isal_zlib as zlib
except ImportError:  # xopen brings it only on the processors that it supports
    import zlib  # type: ignore[no-redef]

# The empty block that ends every BGZF file (SAM specification, section 4.1.2). Every block starts
# as it does, with its own length less one in bytes 16 and 17, and ends in the length of its text.
_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_HEADER_BYTES = 18
_MOST_TEXT_BYTES = 1 << 16
_GZIP_WINDOW = 31
_MOST_THREADS = 8  # each holds a chunk of text


def is_bgzf(source: Source) -> bool:
    """Raises if it is, and lacks its end."""
    with source.path.open("rb") as file:
        if not _starts_block(file.read(_HEADER_BYTES)):
            return False
        file.seek(max(0, source.path.stat().st_size - len(_END)))
        if file.read() != _END:
            raise InputError(
                f"{source} lacks the block that ends a BGZF file. It may have been cut."
            )
    return True


def inflated(source: Source, size: int) -> Iterator[bytes]:
    """The content, about `size` bytes at a time. The threads work ahead of the caller."""
    threads = min(thread_count(None), _MOST_THREADS)
    pending: deque[Future[bytes]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for blocks in _batches(source, size):
            pending.append(pool.submit(_inflate, source, blocks))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _starts_block(header: bytes) -> bool:
    return header[:4] == _END[:4] and header[12:16] == _END[12:16]


def _batches(source: Source, size: int) -> Iterator[list[bytes]]:
    blocks: list[bytes] = []
    with source.path.open("rb") as file:
        while header := file.read(_HEADER_BYTES):
            length = int.from_bytes(header[16:], "little") + 1
            if not _starts_block(header) or length < len(_END):
                raise _damaged(source, f"no block starts at byte {file.tell() - len(header):,}")
            blocks.append(header + file.read(length - _HEADER_BYTES))
            if len(blocks) * _MOST_TEXT_BYTES >= size:
                yield blocks
                blocks = []
    yield blocks


def _inflate(source: Source, blocks: list[bytes]) -> bytes:
    try:
        return b"".join(zlib.decompress(block, _GZIP_WINDOW, _MOST_TEXT_BYTES) for block in blocks)
    except zlib.error as error:  # type: ignore[misc]  # isal types it as an instance
        raise _damaged(source, str(error)) from error


def _damaged(source: Source, reason: str) -> InputError:
    return InputError(f"{source} has damaged BGZF data ({reason}). Copy or compress it again.")
