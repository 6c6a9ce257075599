"""A file of SPSS, Stata or SAS to a grid of cells, with the labels of its variables and values."""

import io
import re
from typing import Any

import pandas as pd

from gmm_core.data.cells import Grid, frame_cells
from gmm_core.data.numbers import number_text
from gmm_core.data.options import MAX_PARQUET_CELLS, check_width
from gmm_core.errors import InputError
from gmm_core.notes import Note

_STARTS = {
    ("SPSS", "read_sav"): re.compile(rb"\$FL[23]"),
    ("Stata", "read_dta"): re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00"),
    ("SAS", "read_sas7bdat"): re.compile(rb"\x00{12}\xc2\xea\x81\x60"),
    ("SAS transport", "read_xport"): re.compile(rb"HEADER RECORD\*{7}LIB"),
}
_NON_ANSWER = re.compile(r"(?i)refus|don.?t know|no answer|not (applicable|asked|stated)|missing|^n/?a$")


def is_labelled(content: bytes) -> bool:
    return any(start.match(content) for start in _STARTS.values())


def read_labelled(content: bytes) -> Grid:
    """Values become their labels where every one has a label. What the file declares as missing counts as such."""
    import pyreadstat

    package, reader = next(kind for kind, start in _STARTS.items() if start.match(content))
    read, options = getattr(pyreadstat, reader), {"user_missing": True} if package == "SPSS" else {}
    try:
        meta = read(io.BytesIO(content), metadataonly=True)[1]
        check_width(meta.number_columns)
        most = MAX_PARQUET_CELLS // max(meta.number_columns, 1)
        if (meta.number_rows or 0) > most:
            raise InputError(f"The file holds more than {MAX_PARQUET_CELLS:,} cells, which is the limit.")
        frame, meta = read(io.BytesIO(content), dates_as_pandas_datetime=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(f"The {package} file is damaged or cut short ({error}).") from error
    cells, missing = [], []
    for name in frame.columns:
        values, markers = _labelled(
            frame[name], meta.variable_value_labels.get(name, {}), meta.missing_ranges.get(name, [])
        )
        cells.append(frame_cells(values))
        missing += [f"{name}={marker}" for marker in markers]
    questions = {name: label for name, label in meta.column_names_to_labels.items() if label and label != name}
    return Grid(
        list(frame.columns), cells, [Note("format", f"Read as {package}.")], questions=questions, missing=tuple(missing)
    )


def _labelled(values: pd.Series, labels: dict[Any, str], ranges: list[dict[str, Any]]) -> tuple[pd.Series, list[str]]:
    """A column's cells, and those that stand for a missing one."""
    if not labels and not ranges:
        return values, []
    seen = values.dropna().unique().tolist()
    absent = {v for v in seen if any(type(v) is type(r["lo"]) and r["lo"] <= v <= r["hi"] for r in ranges)}
    answers = [v for v in seen if v not in absent and v != ""]
    if answers and all(v in labels for v in answers):
        named = {v: labels.get(v) or _text(v) for v in seen}
        return values.map(named), [named[v] for v in absent]
    # Among numbers, a label such as "Refused" marks a code, while "Not at all" only names the end of a scale.
    absent |= {v for v in answers if _NON_ANSWER.search(labels.get(v, ""))}
    return values, sorted(map(_text, absent))


def _text(value: Any) -> str:
    return number_text(value) if isinstance(value, float) else str(value)
