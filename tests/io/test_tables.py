import pytest

from gebvkit.errors import InputError
from gebvkit.io.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.txt").write_bytes(text.encode())
        return read_table(tmp_path / "t.txt", **options).cells

    return read


@pytest.mark.parametrize(
    "text",
    [
        'id,herd,y\na,N 1,"1,5"\nb,S,"2,5"',
        "id;herd;y\r\na;N 1;1,5\r\nb;S;2,5\r\n",
        "sep=;\rid;herd;y\ra;N 1;1,5\rb;S;2,5\r",
        "id\therd\ty\t\na\tN 1\t1,5\nb\tS\t2,5\t\t\n",
        "Trial results 2020\nid\therd\ty\na\tN 1\t1,5\nb\tS\t2,5\n",
        '  id  herd y\n a "N 1"   1,5 \n b S\t2,5\n',
        "Spring trial, all herds;;\nSite;North;\n;;\n id ; herd ; y\n\na ; N 1;1,5\nb;S;2,5\n;;\n",
        "id;herd;y\na;N 1;1,5;\nb;S;2,5;\n",
    ],
)
def test_layouts_give_the_same_cells(read, text):
    expected = {"id": ["a", "b"], "herd": ["N 1", "S"], "y": ["1,5", "2,5"]}
    assert read(text).to_dict("list") == expected


def test_tabs_separate_unless_spaces_are_declared_to_do_so_too(read):
    assert list(read("FID IID\ty\nf a\t1\n")) == ["FID IID", "y"]
    assert list(read("FID IID\ty\nf a\t1\n", separator=" ")) == ["FID", "IID", "y"]


def test_line_numbers_count_titles_blank_lines_and_breaks_inside_cells(read):
    assert list(read('Title\n\nid,note\na,"x\ny"\n\nb,z\n').index) == [4, 7]


@pytest.mark.parametrize("text", ['"y" "z"\n"a" 1.5 2\n', "y,z\na,1.5,2\n", ",y,z\na,1.5,2\n"])
def test_row_names_from_r_become_a_column(read, text):
    assert read(text).to_dict("list") == {"row": ["a"], "y": ["1.5"], "z": ["2"]}


def test_column_names_may_be_numbers_or_absent(read):
    assert list(read("id,2019,2020\na,1,2\n")) == ["id", "2019", "2020"]
    assert list(read("cow,2019\na,1\n", header_line=1)) == ["cow", "2019"]
    assert read("a 1\nb 2\n", header_line=0).to_dict("list") == {"V1": ["a", "b"], "V2": ["1", "2"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,y,z\na,1,2\nb,1,2\nc,1", "line 4 .* has 2 fields, but there are 3"),
        ("id,y,z\na,1,\nb,1,\nc,1,5,\n", "line 4 .* has 4 fields"),
        ("cow,y\n1,1,5\n2,2,5\n", 'line 2 has "5" in a column without a name'),
        ("id\ty\na\t1\t7\nb\t2\t8\n", 'line 2 has "7" in a column without a name'),
        ("cow y\nNo 1 5\nNo 2 6\n", 'line 2 has "5" in a column without a name'),
        ('id,note\na,"x\nb,y\n', "line 2 .*quotation marks"),
        ("id,y,\na,1,\nb,2,5\n", 'line 3 has "5" in a column without a name'),
        ("id,y,y\na,1,2\n", '"y" more than once'),
        ("a 1\nb 2\n", "line 1 .*header_line"),
        ("id,y\n", "no records"),
        ("\n", "empty"),
    ],
)
def test_an_inconsistent_table_is_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=f"t.txt: .*{message}"):
        read(text)
