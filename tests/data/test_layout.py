"""Headers, separators, rows that are not data, and files that cannot be read."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gmm_core.data.options import MAX_COLUMNS, ReadOptions
from gmm_core.data.read.tables import read_table
from gmm_core.errors import InputError

VALUES = np.random.default_rng(0).uniform(1, 99, (40, 3)).round(2)


def body(form="{},{},{}"):
    return "".join(form.format(*row, i=i + 1, j=i + 140, kind="ab"[i % 2]) + "\n" for i, row in enumerate(VALUES))


def read(text, **options):
    return read_table(text.encode(), options=ReadOptions(**options))


UNNAMED = ["Column 1", "Column 2", "Column 3"]
HEADERS = {
    "none": (body(), UNNAMED),
    "none, under a title": ("Readings\n" + body(), UNNAMED),
    "as a comment": ("# a,b,c\n" + body(), ["a", "b", "c"]),
    "under many comments": ("# a note, with a comma\n" * 300 + "a,b,c\n" + body(), ["a", "b", "c"]),
    "under settings": ("Logger,TX-4\nInterval,10\nGain,2.5\na,b,c\n" + body(), ["a", "b", "c"]),
    "under settings as wide": ("Rows,40\nname,size\n" + body("{kind},{0}"), ["name", "size"]),
    "under a title as wide": ("Sales, by region\nname,size\n" + body("{kind},{0}"), ["name", "size"]),
    "under codes and years": (
        "S-1,A1101,A1102,A13\nyear,2020,2020,2021\nplace,men,women,homes\n" + body("R{i},{},{},{}"),
        ["place", "men", "women", "homes"],
    ),
    "over units": ("depth,speed,heat\nm,m/s,°C\n" + body(), ["depth", "speed", "heat"]),
    "over descriptions": ("a,b,c\nHow old?,How tall?,How far?\n" + body(), ["a", "b", "c"]),
    "of words like units": ("My log,May\nday,hour,count\n" + body(), ["day", "hour", "count"]),
    "of two rows": (
        ",Spring,,Autumn\nid,low,high,low\n" + body("{i},{},{},{}"),
        ["id", "Spring low", "high", "Autumn low"],
    ),
    "of years": ("Source,Bank\n\nLand,2019,2020,2021\n" + body("L{i},{},{},{}"), ["Land", "2019", "2020", "2021"]),
    "of column numbers": ("0,1,2\n" + body(), ["0", "1", "2"]),
    "of two column numbers": ("0,1\n" + body("{},{}"), ["0", "1"]),
    "with an index": (",a\n" + body("{i},{}"), ["Column 1", "a"]),
    "one name short": ('"a","b"\n' + body('"{j}",{},{}'), ["Column 1", "a", "b"]),
    "with a hash": ("#,a,b\n" + body("{i},{},{}"), ["#", "a", "b"]),
    "repeating a name": ("a,a,a (2)\n" + body(), ["a", "a (3)", "a (2)"]),
    "with a line end in a name": ('"a\nb",c,d\n' + body(), ["a\nb", "c", "d"]),
    "of one column": ("Weights\nweight\n" + body("{}"), ["weight"]),
    "of one column with decimal commas": ("weight\n" + body("{}").replace(".", ","), ["weight"]),
    "of one column of dates": ("day sold\n" + "3 May 2024\n2024-05-04 10:30\n" * 20, ["day sold"]),
    "of words only": ("vote,party\n" + body("{kind},{kind}{kind}"), ["vote", "party"]),
    "none, over words": (body("{kind},{kind},x{kind}"), UNNAMED),
    "none, with decimal commas": (body("{};{};{}").replace(".", ","), UNNAMED),
    "over padded quotes": ("a, b, c\n" + body('{}, "x, {kind}", {}'), ["a", "b", "c"]),
    "over tags": ("a,b,c\n" + body("{},x|y;{kind},{}"), ["a", "b", "c"]),
    "over aligned columns": ("a     b  c\n" + body("{:6} {:7}  {:7}"), ["a", "b", "c"]),
    "none, with spaces and a tab": (body('{}   {}\t"car {i}"'), UNNAMED),
    "under codes for some columns": (
        "Survey,Place,A1\nwho,where,age\n" + body("R{i},{kind},{}"),
        ["who", "where", "age"],
    ),
    "none, with doubled tabs": (body("{}\t{}\t{}").replace("\t", "\t\t", 1).replace("1\t", "1\t\t"), UNNAMED),
}


@pytest.mark.parametrize("case", HEADERS)
def test_the_header_is_found(case):
    text, names = HEADERS[case]
    table = read(text)
    assert (list(table.names), table.n_rows) == (names, 40)


@pytest.mark.parametrize("first", ["1,2,3", "NA,NA,NA", "refused,5,6", ",,7"])
def test_an_odd_first_row_stays_data(first):
    table = read(f"a,b,c\n{first}\n" + body())
    assert (table.names, table.n_rows) == (("a", "b", "c"), 41)


def test_a_single_row_can_be_read():
    assert read("name,size\nAda,1.5\n")["size"].numbers.tolist() == [1.5]


def test_empty_lines_in_a_single_column_are_counted():
    table = read('x\n1.5\n\n2.5\n""\n3.5\n\n\n')
    assert (table.n_rows, table["x"].missing) == (4, 1) and "Set aside 1 empty line." in map(str, table.notes)


def test_the_layout_can_be_overridden():
    text = "x;y\n1,5;2\n" + body("{};{}")
    assert read(text, header_line=2).names == ("1,5", "2")
    assert read(text, header_line=0).n_rows == 42
    assert read(text, separator="|").names == ("x;y",)
    assert read_table("цена\n1\n".encode("cp1251"), options=ReadOptions(encoding="cp1251")).names == ("цена",)
    assert read(text).decided == {"encoding": "utf-8", "separator": ";", "header_line": 1, "decimal": "."}


def test_an_accent_far_down_decides_the_encoding():
    content = ("a,b\n" + "x,1.5\n" * 100_000 + "Besançon,2\n").encode("cp1252")
    assert read_table(content)["a"].levels == ("Besançon", "x")


def total(label):
    return f"{label},{','.join(f'{v:.2f}' for v in VALUES.sum(0))}\n"


ASIDE = {
    "total": (body("r{i},{},{},{}") + total("Grand Total"), "1 total row"),
    "total first": (total("合計") + body("r{i},{},{},{}"), "1 total row"),
    "total without a label": (body("r{i},{},{},{}") + total(""), "1 total row"),
    "total in any language": (body("{i},{},{},{}") + total("Yhteensä"), "1 total row"),
    "total and average": (body("r{i},{},{},{}") + total("Total") + "Average,50,50,50\n", "2 total rows"),
    "footnotes": (body("{i},{},{},{}") + "\nFigures are provisional\n(c) The Office,,,\n", "2 footnotes"),
    "comment": (body("r{i},{},{},{}").replace("r9,", "# paused, then resumed\nr9,"), "1 comment line"),
}


@pytest.mark.parametrize("case", ASIDE)
def test_rows_that_are_not_data_are_set_aside_and_counted(case):
    text, said = ASIDE[case]
    table = read("key,a,b,c\n" + text)
    np.testing.assert_array_equal(table["b"].numbers, VALUES[:, 1])
    assert any(said in note for note in map(str, table.notes))
    assert read("key,a,b,c\n" + text, keep_all_rows=True).n_rows > 40


def test_subtotals_are_set_aside():
    text = "key,a,b,c\n" + body("r{i},{},{},{}") + total("East total") + body("s{i},{},{},{}") + total("West total")
    assert read(text).n_rows == 80


@pytest.mark.parametrize("last", ["Total,3,97,4", "r41,5000,7000,6000", "r41,,,"])
def test_a_firm_called_total_a_wild_row_and_a_bare_row_stay(last):
    assert read("key,a,b,c\n" + body("r{i},{},{},{}") + last).n_rows == 41


@pytest.mark.parametrize("label", ["Average", "Stopped", ""])
def test_an_ordinary_last_row_with_an_odd_label_stays(label):
    rng = np.random.default_rng(0)
    for n, width in ((4, 2), (12, 3), (40, 8)):
        ratings, counts = rng.integers(1, 6, (n, width)), rng.poisson(0.4, (n, width))
        for values in (ratings, counts, (counts * 2.5).cumsum(0)):
            labels = [*np.resize(["Good", "Poor"], n - 1), label]
            rows = [",".join([word, *map(str, row)]) for word, row in zip(labels, values, strict=True)]
            assert read("\n".join([",".join("gabcdefhi"[: width + 1]), *rows])).n_rows == n


def test_rows_of_the_wrong_length_are_named():
    table = read("a,b,c\n1,2\n" + body() * 3 + "1,2,3,4\n")
    assert table.n_rows == 121
    assert any("short row (line 2)" in note for note in map(str, table.notes))
    assert any(note.startswith("Ambiguous") and "line 123" in note for note in map(str, table.notes))


def test_quotes_may_span_lines_or_stand_for_inches():
    table = read('a,b\n1.5,"two\nlines"\n2.5,5" disk\n3.5,plain\n')
    assert list(table["b"].shown()) == ["two\nlines", '5" disk', "plain"]


REFUSED = {
    "empty": (b" \n\n", "empty"),
    "header only": (b"a,b\n", "no rows"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20, "no table"),
    "json": (b'{"rows": [[1, 2], [3, 4]]}', "JSON"),
    "unquoted commas": (("a,b\n" + body("{},{}").replace(".", ",")).encode(), "Line 2 has more cells"),
    "open quote": (("a,b\n" + body("{},x") + '1,"oops\nmore\n' + body("{},y")).encode(), "Line 42 opens a quote"),
    "too wide": (b"a," * MAX_COLUMNS + b"a\n" + b"1," * MAX_COLUMNS + b"1\n", "2,001 columns"),
    "one endless line": (b"1," * 2**21, "columns"),
    "cut parquet": (b"PAR1" + bytes(100), "damaged"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_cause(case):
    content, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause):
        read_table(content)


def test_parquet_that_unpacks_past_the_limit_is_refused_while_packed():
    content = pa.BufferOutputStream()
    pq.write_table(pa.table({"a": pa.DictionaryArray.from_arrays(np.zeros(50_000, int), ["x" * 10**5])}), content)
    with pytest.raises(InputError, match="unpacks to 4,768 MB"):
        read_table(content.getvalue().to_pybytes())


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(501 * 2**20)
    with pytest.raises(InputError, match="limit is 500 MB"):
        read_table(tmp_path / "big.csv")


@pytest.mark.parametrize("encoding, cause", [("ascii", "Line 2"), ("klingon", "no known encoding")])
def test_a_wrong_encoding_is_named(encoding, cause):
    with pytest.raises(InputError, match=cause):
        read("a\nü\n", encoding=encoding)


@pytest.mark.parametrize("seed", range(4))
def test_a_jumble_gives_a_table_or_a_message(seed):
    rng = np.random.default_rng(seed)
    bits = [
        *',,,;;\t|"\n\n\n\r -+.()%$#eé０',
        "1",
        "23",
        "4.5",
        "1,000",
        "NA",
        "Total",
        "a",
        "2020-01-02",
        "1/2/20",
        "inf",
    ]
    for _ in range(60):
        try:
            table = read("".join(rng.choice(bits, rng.integers(1, 60))))
        except InputError:
            continue
        assert table.frame().shape == (table.n_rows, len(table.columns))
