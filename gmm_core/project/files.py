"""The kinds of input that a project can have."""

import hashlib
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from gmm_core.data.options import AUTOMATIC, ReadOptions
from gmm_core.data.parts.source import Source, Whole, open_source
from gmm_core.data.read.tables import read_as, read_table, table_from_frame
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.progress import Progress


@dataclass(frozen=True)
class Upload:
    """A file's content in memory. Only this kind can be saved in a project file."""

    name: str
    digest: str
    content: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, content: bytes, name: str) -> "Upload":
        return cls(name, hashlib.sha256(content).hexdigest(), content)

    def open(self, options: ReadOptions, progress: Progress) -> Source:
        return Whole(read_table(self.content, self.name, options))


@dataclass(frozen=True, eq=False)
class OnDisk:
    """A file or a folder, read whole or in parts. Parts can be worked on until `resources` is closed."""

    path: Path
    scheduler: str | None = None
    resources: ExitStack = field(default_factory=ExitStack)

    @property
    def name(self) -> str:
        return self.path.name

    def open(self, options: ReadOptions, progress: Progress) -> Source:
        return self.resources.enter_context(open_source(self.path, options, self.scheduler, progress))


@dataclass(frozen=True, eq=False)
class InMemory:
    """A data frame, or a table that has been read."""

    rows: pd.DataFrame | Table
    name: str = ""

    def open(self, options: ReadOptions, progress: Progress) -> Source:
        if not isinstance(self.rows, Table):
            return Whole(table_from_frame(self.rows, self.name, options))
        if replace(options, reading=None) != AUTOMATIC:
            raise InputError("This table has been read already. Give the reading options to read_table.")
        return Whole(read_as(self.rows, options.reading) if options.reading else self.rows)


File = Upload | OnDisk | InMemory


def opened(file: File, options: ReadOptions, progress: Progress) -> Source:
    return file.open(options, progress)
