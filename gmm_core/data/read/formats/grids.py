"""Which reader a file goes to. Its content tells, not its name."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from gmm_core.data.cells import Grid
from gmm_core.data.options import MAX_BYTES, ReadOptions
from gmm_core.data.read.formats import json_lines, parquet
from gmm_core.data.read.formats.delimited import Layout, find_layout
from gmm_core.data.read.formats.labelled import is_labelled, read_labelled
from gmm_core.data.read.formats.text import NO_TABLE, as_utf8, encoding_of
from gmm_core.data.read.formats.workbook import is_workbook, read_workbook
from gmm_core.errors import InputError, file_faults

Named = TypeVar("Named", Grid, Layout)

_GZIP = b"\x1f\x8b"
_NOT_READ = {
    "a PDF document": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a 7z, RAR or tar archive": rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]",
    "packed with bzip2, xz or Zstandard": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
    "an SQLite database": rb"SQLite format 3",
    "an Access database": rb"\0\x01\0\0Standard ",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0",
    "an Arrow or Feather file": rb"ARROW1|FEA1",
    "an HDF5, NetCDF or MATLAB file": rb"\x89HDF|CDF[\x01\x02]|MATLAB \d",
    "a NumPy array or a Python pickle": rb"\x93NUMPY|\x80[\x02-\x05]",
    "an Avro file": rb"Obj\x01",
    "a rich text document": rb"\{\\rtf",
}


def is_delimited(start: bytes) -> bool:
    """Whether a file that starts so can be cut between its lines."""
    other = (
        start.startswith((_GZIP, parquet.MAGIC)) or is_workbook(start) or is_labelled(start) or _unread_format(start)
    )
    return not other and not json_lines.START.match(start.removeprefix(b"\xef\xbb\xbf"))


def read_grid(content: bytes, options: ReadOptions) -> Grid:
    if content.startswith(_GZIP):
        content = _unpacked(content)
    if content.startswith(parquet.MAGIC):
        return parquet.read_parquet(content)
    if is_labelled(content):
        return read_labelled(content)
    if is_workbook(content):
        return as_before(lambda told: read_workbook(content, told), options)
    if kind := _unread_format(content):
        raise InputError(NO_TABLE.format(f"it is {kind}"))
    return as_before(lambda told: _read_text(content, told), options)


def as_before(read: Callable[[ReadOptions], Named], options: ReadOptions) -> Named:
    """Read with the encoding and layout that a model remembers, unless the file does better without them."""
    earlier = options.reading
    if earlier is None or (earlier.encoding, earlier.separator, earlier.sheet, earlier.header_line) == (None,) * 4:
        return read(options)
    known, found = {how.name for how in earlier.columns}, list[Named]()
    header_line = earlier.header_line if options.header_line is None else options.header_line
    told = replace(options, separator=options.separator or earlier.separator, sheet=options.sheet or earlier.sheet)
    with suppress(InputError):
        found.append(read(replace(told, header_line=header_line)))
        if _has_most(found[0].names, known) or header_line == 0:
            return found[0]
    try:
        found.append(read(replace(options, reading=replace(earlier, encoding=None))))
    except InputError:
        if not found:
            raise
    return max(found, key=lambda result: len(known.intersection(result.names)))


def _has_most(names: list[str], known: set[str]) -> bool:
    """Whether a later file has been read right. It may lack some columns, but not just those in another alphabet."""
    lacking = known.difference(names)
    return 2 * len(lacking) < len(known) and all(map(str.isascii, lacking))


def _read_text(content: bytes, options: ReadOptions) -> Grid:
    encoding = encoding_of(content, options)
    text = as_utf8(content, encoding)
    return (
        json_lines.read_json(text) if json_lines.START.match(text) else find_layout(text, encoding, options).grid(text)
    )


def _unread_format(content: bytes) -> str:
    return next((kind for kind, start in _NOT_READ.items() if re.match(start, content)), "")


def _unpacked(content: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged or cut short ({error}).") from error
    if len(unpacked) > MAX_BYTES:
        raise InputError(
            f"The file unpacks to more than {MAX_BYTES >> 20} MB, which is the limit. "
            "Unpack it, and the gmm command reads it in parts."
        )
    return unpacked


def content_of(path: Path) -> bytes:
    with file_faults("read", path):
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read() if path.is_file() else file.read(MAX_BYTES + 1)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file has {size / 2**20:,.0f} MB, and the limit is {MAX_BYTES >> 20} MB. "
            "The gmm command reads larger CSV and Parquet files in parts."
        )
