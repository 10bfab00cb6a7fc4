"""BCF, which cyvcf2 turns into VCF text, so that one reader applies the rules to both."""

from collections.abc import Iterator
from contextlib import closing, nullcontext

from gebvkit.errors import InputError
from gebvkit.io.bgzf import is_bgzf
from gebvkit.io.text import Source, open_bytes, uncompressed

_MAGIC_BYTES = 5


def as_vcf(source: Source, size: int) -> Iterator[bytes]:
    """The header and then the records, about `size` bytes at a time."""
    try:
        import cyvcf2
    except ImportError:
        raise InputError(
            f"{source} is BCF, which needs the cyvcf2 package: pip install cyvcf2. Or "
            "convert it to VCF with bcftools view."
        ) from None
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with nullcontext(source.path) if is_bgzf(source) else uncompressed(source) as readable:
        with open_bytes(source) as file:  # as bytes, since cyvcf2 would take the names for UTF-8
            length = int.from_bytes(file.read(_MAGIC_BYTES + 4)[_MAGIC_BYTES:], "little")
            yield file.read(length).rstrip(b"\0\n") + b"\n"
        try:
            reader = cyvcf2.VCF(str(readable))
        except Exception as error:  # cyvcf2 raises the base class
            raise InputError(f"{source} has a damaged header.") from error
        text, count = bytearray(), 0
        with closing(reader):
            try:
                for record in reader:
                    text += str(record).encode()
                    count += 1
                    if len(text) >= size:
                        yield bytes(text)
                        text.clear()
            except Exception as error:
                raise InputError(f"{source}: record {count + 1} is damaged.") from error
        yield bytes(text)
