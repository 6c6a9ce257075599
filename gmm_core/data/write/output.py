"""Files and folders that are written whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gmm_core.errors import InputError, file_faults

# An earlier result, and what a file manager leaves in any folder that it has shown.
_REPLACEABLE = re.compile(r"(\._)?part-\d{6}\.csv|\.DS_Store|Thumbs\.db|desktop\.ini|\.directory")


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with file_faults("write", path):
        target = resolved(path)
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write '{path}': it is a folder or a device, not a file.")
        draft = _beside(target)
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def resolved(path: Path) -> Path:
    """The path without its links. A loop of links, or too long a name, raises OSError."""
    with suppress(FileNotFoundError):
        os.stat(path)
    return Path(os.path.realpath(path))


def part_name(number: int) -> str:
    return f"part-{number:06d}.csv"


@contextmanager
def whole_parts(path: Path, join: Callable[[list[Path], BinaryIO], None]) -> Iterator[Path]:
    """A folder for parts. In the end `join` makes the file `path` of them; without a suffix it is their folder."""
    with file_faults("write", path):
        target = resolved(path)
        as_folder = target.is_dir() or not (target.suffix or target.exists())
        if target.is_dir() and not all(_REPLACEABLE.fullmatch(old.name) for old in target.iterdir()):
            raise InputError(
                f"The folder '{path}' holds other files than an earlier result. Choose a new or empty one."
            )
    draft, earlier = _beside(target), _beside(target)
    try:
        with file_faults("write", path):
            draft.mkdir()
        yield draft
        # A worker that was lost may have left a draft, and a part without rows an empty file.
        parts = [part for part in sorted(draft.glob("part-*.csv")) if part.stat().st_size]
        with file_faults("write", path):
            for other in set(draft.iterdir()).difference(parts):
                other.unlink()
            if as_folder:
                if target.exists():
                    target.rename(earlier)
                draft.rename(target)
            else:
                with whole_file(path) as file:
                    join(parts, file)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.tmp")
