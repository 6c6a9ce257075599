"""Rows as an .xlsx workbook. Arrow spells the sheet's XML a column at a time, which no writer of single cells can."""

import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, blanked, frame_cells, holds_dates, holds_numbers, truth
from gmm_core.data.numbers import NumberStyle, parse_numbers
from gmm_core.data.options import MAX_SHEET_CELLS
from gmm_core.data.read.dates import parse_dates
from gmm_core.data.write.cells import EXACT_DIGITS
from gmm_core.data.write.delimited import CELLS_AT_ONCE, FORMULA, joined
from gmm_core.errors import InputError

MAX_ROWS = 2**20 - 1  # under the header
_MAX_TEXT = 32_767
_FIRST_DAY = np.datetime64("1899-12-30")
_TRUE_FROM = 61  # the days before March 1900 are miscounted by every spreadsheet
_BOLD, _DATE, _MOMENT, _DURATION, _QUOTED = range(1, 6)  # places in the cellXfs below
_UNSAFE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_"
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINK = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_KIND = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_KIND}.sheet.main+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_KIND}.styles+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_KIND}.worksheet+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_LINK}/officeDocument" Target="xl/workbook.xml"/></Relationships>""",
    "xl/workbook.xml": f"""<workbook xmlns="{_MAIN}" xmlns:r="{_LINK}"><bookViews><workbookView/></bookViews>
<sheets><sheet name="Rows" sheetId="1" r:id="rId1"/></sheets></workbook>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_LINK}/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="{_LINK}/styles" Target="styles.xml"/></Relationships>""",
    "xl/styles.xml": f"""<styleSheet xmlns="{_MAIN}"><numFmts count="2">
<numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/><numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/>
</numFmts><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2">
<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="6"><xf xfId="0"/>
<xf xfId="0" fontId="1" applyFont="1"/><xf xfId="0" numFmtId="164" applyNumberFormat="1"/>
<xf xfId="0" numFmtId="165" applyNumberFormat="1"/><xf xfId="0" numFmtId="46" applyNumberFormat="1"/>
<xf xfId="0" quotePrefix="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>""",
}
_TOP = f"""{_XML}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<sheetFormatPr defaultColWidth="19" defaultRowHeight="15"/><sheetData>"""


def fits(rows: int, columns: int) -> bool:
    return rows <= MAX_ROWS and rows * columns <= MAX_SHEET_CELLS


def check_fits(rows: int, columns: int) -> None:
    if not fits(rows, columns):
        raise InputError(
            f"A workbook takes {MAX_ROWS:,} rows and {MAX_SHEET_CELLS:,} cells, and these are {rows:,} rows of "
            f"{columns:,} columns. Write CSV or Parquet."
        )


def write_workbook(file: BinaryIO, pieces: Iterable[pa.Table], measures: Collection[str]) -> None:
    """One sheet with the pieces' rows. In the columns of `measures`, text that is a plain number becomes one."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, ThreadPoolExecutor(1) as pool:
        for name, content in _PARTS.items():
            archive.writestr(name, _XML + content)
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            blocks, size = _blocks(pieces, measures), 0
            coming = pool.submit(next, blocks, None)
            while (block := coming.result()) is not None:
                coming, size = pool.submit(next, blocks, None), size + len(block)
                if size >= zipfile.ZIP64_LIMIT:
                    raise InputError("The rows hold too much text for a workbook. Write CSV or Parquet.")
                sheet.write(block)


def _blocks(pieces: Iterable[pa.Table], measures: Collection[str]) -> Iterator[bytes | pa.Buffer]:
    for i, piece in enumerate(pieces):
        if i == 0:
            names = _text_cells(pa.chunked_array([piece.column_names]), _BOLD).to_pylist()
            yield f"{_TOP}<row>{''.join(names)}</row>".encode()
        size = max(1, CELLS_AT_ONCE // piece.num_columns)
        for start in range(0, len(piece), size):
            columns = zip(piece.column_names, piece.slice(start, size).columns, strict=True)
            fields = [_cells(cells, name in measures).fill_null("<c/>") for name, cells in columns]
            yield joined(pc.binary_join_element_wise("<row>", *fields, "</row>", ""))
    yield b"</sheetData></worksheet>"


def _cells(cells: Cells, is_measure: bool) -> Cells:
    """Each cell's XML, or null. What a sheet's numbers cannot hold exactly is written as text."""
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, '<c t="b"><v>1</v></c>', '<c t="b"><v>0</v></c>')
    style = ""
    if holds_dates(cells):
        values = (parse_dates(cells, [], None, False)[0] - _FIRST_DAY) / np.timedelta64(1, "D")
        style, exact = f' s="{_MOMENT if np.nansum(values % 1) else _DATE}"', values >= _TRUE_FROM
    elif holds_numbers(cells) or is_measure:
        values = parse_numbers(cells, NumberStyle())[0]
        exact = np.abs(values) < (np.inf if is_measure or pa.types.is_floating(cells.type) else 10**EXACT_DIGITS)
        if pa.types.is_duration(cells.type):
            style = f' s="{_DURATION}"'
        elif not holds_numbers(cells):
            exact &= truth(pc.match_substring_regex(cells, r"^-?[0-9.]+(e[-+]?[0-9]+)?$"))
    else:
        return _text_cells(as_text(cells))
    digits = as_text(blanked(frame_cells(values) if style else cells, ~exact))
    numbers = pc.binary_join_element_wise(f"<c{style}><v>", digits, "</v></c>", "")
    return numbers if numbers.null_count == cells.null_count else pc.coalesce(numbers, _text_cells(as_text(cells)))


def _text_cells(text: Cells, style: int = 0) -> Cells:
    """A cell of text is never run. One that looks like a formula is marked to stay text when it is edited, too."""
    if (pc.max(pc.utf8_length(text)).as_py() or 0) > _MAX_TEXT:
        raise InputError(
            f"A cell has over {_MAX_TEXT:,} characters, which a workbook cannot hold. Write CSV or Parquet."
        )
    risky = truth(pc.match_substring_regex(text, FORMULA))
    if pc.any(pc.match_substring_regex(text, _UNSAFE)).as_py():
        escaped = [
            cell and re.sub(_UNSAFE, lambda m: f"_x{ord(m[0][0]):04X}_{m[0][1:]}", cell) for cell in text.to_pylist()
        ]
        text = pa.chunked_array([escaped], pa.string())
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        text = pc.replace_substring(text, sign, entity)
    plain, quoted = (f'<c s="{s}" t="inlineStr"><is><t xml:space="preserve">' for s in (style, style or _QUOTED))
    return pc.binary_join_element_wise(
        pc.if_else(risky, quoted, plain) if risky.any() else plain, text, "</t></is></c>", ""
    )
