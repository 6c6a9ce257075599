"""Files and folders that are written whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gmm_core.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write '{path}': it is a folder or a device, not a file.")
    draft = _beside(target)
    try:
        with _writing(path):
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    finally:
        if draft.exists():
            draft.unlink()


def part_name(number: int) -> str:
    return f"part-{number:06d}.csv"


@contextmanager
def whole_parts(path: Path) -> Iterator[Path]:
    """A folder for CSV parts. If all goes well they become the file `path`, or the folder if it has no suffix."""
    target = path.resolve()
    as_folder = target.is_dir() or not (target.suffix or target.exists())
    if target.is_dir() and not all(re.fullmatch(r"part-\d{6}\.csv", old.name) for old in target.iterdir()):
        raise InputError(f"The folder '{path}' holds other files than an earlier result. Choose a new or empty one.")
    draft, earlier = _beside(target), _beside(target)
    try:
        with _writing(path):
            draft.mkdir()
        yield draft
        # A worker that was lost may have left a draft, and a part without rows an empty file.
        parts = [part for part in sorted(draft.glob("part-*.csv")) if part.stat().st_size]
        with _writing(path):
            for other in set(draft.iterdir()).difference(parts):
                other.unlink()
            if as_folder:
                if target.exists():
                    target.rename(earlier)
                draft.rename(target)
            else:
                _join(parts, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)


def _join(parts: list[Path], path: Path) -> None:
    with whole_file(path) as file:
        for part in parts:
            with part.open("rb") as rows:
                if part != parts[0]:
                    header = rows.readline()
                    while header.count(b'"') % 2:  # a name with a line end in it
                        header += rows.readline()
                shutil.copyfileobj(rows, file, 2**22)
            part.unlink()


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.tmp")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror or error}.") from error
