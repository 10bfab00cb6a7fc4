import gzip

import pytest

from gebvkit.errors import InputError
from gebvkit.io.text import Source, read_text

TEXT = "id;poids\nCôte-Müller;1,5\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encoding_and_compression_are_found_from_the_content(tmp_path, encoding, pack):
    (tmp_path / "table").write_bytes(pack(TEXT.encode(encoding)))
    assert read_text(Source.of(tmp_path / "table")) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_among_many_numbers_is_kept(tmp_path, encoding):
    text = "id,y\n" + "12,-0.5\n" * 20_000 + "Zoë,1\n" + "13,0.25\n" * 7_000
    (tmp_path / "table").write_bytes(text.encode(encoding))
    assert read_text(Source.of(tmp_path / "table")) == text


@pytest.mark.parametrize("sign", ["\N{MINUS SIGN}", "\N{NO-BREAK SPACE}", "°", "€", "稻"])
def test_valid_utf8_is_never_taken_for_cp1252(tmp_path, sign):
    (tmp_path / "table").write_bytes(f"id,y\na,{sign}2\n".encode())
    assert sign in read_text(Source.of(tmp_path / "table"))


@pytest.mark.parametrize("data", [None, gzip.compress(TEXT.encode())[:-9], b"PK\3\4\0\0\x81\xff"])
def test_an_absent_cut_or_binary_file_is_refused_by_name(tmp_path, data):
    if data:
        (tmp_path / "records").write_bytes(data)
    with pytest.raises(InputError, match="records"):
        read_text(Source.of(tmp_path / "records"))
