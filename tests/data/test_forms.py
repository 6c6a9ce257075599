"""A generated table, written in any of the ways that people save one, reads back the same."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from gmm_core.data.read.tables import read_table, table_from_frame
from gmm_core.data.write.export import rows_csv

WIDE = str.maketrans("0123456789.-", "０１２３４５６７８９．－")
SWAP = str.maketrans(",.", ".,")
NUMBERS = {
    "plain": lambda v: f"{v:.2f}",
    "shortest": lambda v: f"{v:.10g}",
    "exponent": lambda v: f"{v:.9E}",
    "thousands": lambda v: f"{v:,.2f}",
    "decimal comma": lambda v: f"{v:.2f}".translate(SWAP),
    "german": lambda v: f"{v:,.2f}".translate(SWAP),
    "french": lambda v: f"{v:,.2f} €".replace(",", "\xa0").replace(".", ","),
    "swiss": lambda v: f"CHF {v:,.2f}".replace(",", "'"),
    "dollars": lambda v: f"{'-' * int(v < 0)}${abs(v):,.2f}",
    "brackets": lambda v: f"(${-v:,.2f})" if v < 0 else f"${v:,.2f} ",
    "minus last": lambda v: f"{abs(v):.2f}{'-' * int(v < 0)}",
    "percent": lambda v: f"{v:.2f}%",
    "unit": lambda v: f"{v:.2f} kg",
    "full width": lambda v: f"{v:.2f}".translate(WIDE),
}
NAMES = {
    "western": ["Customer ID", "Größe", "Umsatz (€)", "Région", "Joined"],
    "japanese": ["顧客番号", "身長", "売上金額", "地域", "登録日"],
}
ROLES = ["id", "measure", "measure", "category", "date"]


def generated(rng):
    n = int(rng.integers(30, 120))
    frame = pd.DataFrame(
        {
            "id": [f"{i:05d}" for i in rng.permutation(5000)[:n]],
            "size": rng.uniform(150, 200, n).round(2),
            "amount": rng.normal(3000, 20_000, n).round(2),
            "region": rng.choice(["North", "South East", "West"], n),
            "joined": pd.date_range("2023-01-03", periods=n, freq="5D"),
        }
    )
    frame.loc[rng.choice(n, 4, replace=False), "size"] = np.nan
    return frame


def saved(frame, rng):
    """The frame as bytes in a random mix of forms, the names that it has there, and the forms."""

    def pick(*options):
        return options[rng.integers(len(options))]

    style = pick(*NUMBERS)
    language = "japanese" if style == "full width" else "western" if style == "french" else pick(*NAMES)
    encoding = pick("utf-8", "utf-8-sig", "utf-16", "cp932" if language == "japanese" else "cp1252")
    separator, end, marker = pick(*",;\t|"), pick("\n", "\r\n", "\r"), pick("", "NA", "n/a", "?", "-", "NULL", -999.0)
    date = pick("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y/%m/%d %H:%M", "%b %d, %Y")
    extras = {
        extra
        for extra in ("title", "comment", "codes", "units", "no header", "sep line", "blank rows", "empty column")
        + ("trailing", "padded", "cases", "total", "footnote", "repeated header", "all quoted")
        if rng.random() < 0.2
    }
    if "no header" in extras:
        extras -= {"codes", "units", "repeated header"}
    number, names = NUMBERS[style], NAMES[language]
    gap = number(marker) if isinstance(marker, float) else marker
    rows = [
        [key, gap if np.isnan(size) else number(size), number(amount), region, day.strftime(date)]
        for key, size, amount, region, day in frame.itertuples(index=False)
    ]
    if "cases" in extras:
        rows[3][3], rows[9][3] = rows[3][3].upper(), rows[9][3].lower().replace(" ", "  ")
    if "total" in extras:
        rows.append(["Total", "", number(frame["amount"].sum()), "", ""])
    if "repeated header" in extras:
        rows.insert(20, names)
    if "blank rows" in extras:
        rows = [*rows[:7], [""] * 5, *rows[7:15], [], *rows[15:], [""] * 5]
    top = [["T01", "A1101", "A1102", "B20", "B21"]] * ("codes" in extras) + [names] * ("no header" not in extras)
    rows = top + [["", "cm", "EUR", "", ""]] * ("units" in extras) + rows
    if "title" in extras:
        rows = [["Sales report, all regions", *[""] * pick(0, 4)], ["Exported", "2024-05-03"], [], *rows]
    if "footnote" in extras:
        rows += [[], ["Source: our own records"]]
    if "empty column" in extras:
        rows = [[*row[:2], "", *row[2:]] if len(row) == 5 else row for row in rows]
    if "trailing" in extras:
        spared = names if pick(True, False) else None
        rows = [row if not row or (spared and row[0] == spared[0]) else [*row, ""] for row in rows]
    if "padded" in extras:
        rows = [[f" {cell}  " for cell in row] for row in rows]
    text = io.StringIO()
    text.write(
        f"sep={separator}{end}" * ("sep line" in extras) + f"# made by a tool, v2{end}#{end}" * ("comment" in extras)
    )
    quoting = csv.QUOTE_ALL if "all quoted" in extras else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    forms = (style, encoding, separator, end, marker, date, extras)
    return text.getvalue().encode(encoding), None if "no header" in extras else names, forms


def assert_same(table, frame, forms=None):
    assert (table.n_rows, [column.role for column in table.columns]) == (len(frame), ROLES), (forms, table.notes)
    key, size, amount, region, joined = table.columns
    assert list(key.shown()) == list(frame["id"])
    np.testing.assert_allclose(size.numbers, frame["size"], err_msg=str(forms))
    np.testing.assert_allclose(amount.numbers, frame["amount"], err_msg=str(forms))
    assert list(region.shown()) == list(frame["region"])
    assert (joined.dates == frame["joined"]).all()


@pytest.mark.parametrize("seed", range(100))
def test_any_mix_of_forms_reads_back_the_same(seed):
    rng = np.random.default_rng(seed)
    frame = generated(rng)
    content, names, forms = saved(frame, rng)
    table = read_table(content)
    assert_same(table, frame, forms)
    assert names is None or list(table.names) == names, forms
    assert_same(read_table(rows_csv(table, {})), frame, ("exported", forms))


@pytest.mark.parametrize("seed", range(3))
def test_workbooks_parquet_and_frames_read_like_text(seed):
    frame = generated(np.random.default_rng(seed))
    book = io.BytesIO()
    frame.to_excel(book, index=False, startrow=seed, startcol=seed)
    for table in (read_table(book.getvalue()), read_table(frame.to_parquet()), table_from_frame(frame)):
        assert_same(table, frame)
        assert table.names == tuple(frame.columns)
