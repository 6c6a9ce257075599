"""The files that a run writes: the rows and the model together or not at all, and then the report."""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from gmm_core.data.parts.source import Export, Source
from gmm_core.data.write.export import added_names, check_rows_path, is_typed, write_whole
from gmm_core.data.write.output import resolved, whole_file
from gmm_core.errors import InputError, file_faults
from gmm_core.progress import Progress


@dataclass(frozen=True)
class Outputs:
    """Each field is the option of the same name."""

    out: Path | None = None
    filled: Path | None = None
    model: Path | None = None
    report: Path | None = None
    moves: Path | None = None

    @classmethod
    def taken_from(cls, keywords: dict[str, Any]) -> "Outputs":
        """The outputs that the keywords name, which are removed from them."""
        paths = {field.name: keywords.pop(field.name, None) for field in fields(cls)}
        return cls(**{name: Path(path) for name, path in paths.items() if path is not None})

    @property
    def of_rows(self) -> list[str]:
        """The options that ask for a file of rows."""
        return [name for name in ("out", "filled") if getattr(self, name)]

    def check(self, inputs: Mapping[str, Path]) -> None:
        """Refuse, before any work is done, outputs that cannot be written or that would harm one of the inputs."""
        taken = dict(inputs)
        for flag, path in ((f"--{name}", path) for name, path in vars(self).items() if path):
            with file_faults("write", path):
                _check_place(flag, path, taken)
            if flag in ("--out", "--filled", "--moves"):
                check_rows_path(path)
            if flag == "--moves" and is_typed(path):
                raise InputError(f"{flag} writes CSV, which '{path.name}' would hide. End the name in .csv.")
            taken[flag] = path

    def write(
        self, source: Source, work: Export, features: Collection[str], files: Mapping[Path, bytes], progress: Progress
    ) -> tuple[Any, list[str]]:
        """Run `work` over all rows and write its rows and the `files`. Returns its counts, and warnings."""
        with ExitStack() as stack:  # the small files take their places only if the rows could be written too
            for path, content in files.items():
                stack.enter_context(whole_file(path)).write(content)
            counts, added = source.export(work, [getattr(self, name) for name in self.of_rows], progress, features)
        return counts, [note.text for note in source.notes if note.warns] + [
            f"The table has a column '{name}' of its own, so the new one is called '{used}'."
            for name, used in added_names(source.table.names, added).items()
            if name != used
        ]

    def write_report(self, draw: Callable[[], str]) -> None:
        """Write the report if one is wanted. It comes last, so that a failure to draw it costs nothing else."""
        if self.report is None:
            return
        try:
            write_whole(self.report, draw().encode())
        except Exception as error:
            written = [f"'{path}'" for name, path in vars(self).items() if path and name != "report"]
            cause = error if isinstance(error, InputError) else f"Drawing it failed ({error!r})."
            rest = f" The other files are complete: {', '.join(written)}." if written else ""
            raise InputError(f"The report was not written. {cause}{rest}") from error


def _check_place(flag: str, path: Path, taken: Mapping[str, Path]) -> None:
    for owner, other in taken.items():
        if _overlap(resolved(path), Path(os.path.realpath(other))):
            raise InputError(f"{flag} '{path}' would overwrite or mix with {owner}, '{other}'. Choose another place.")
    if not resolved(path).parent.is_dir():
        raise InputError(f"Cannot write '{path}': there is no folder '{path.parent}'.")
    if path.is_dir() and flag in ("--model", "--report", "--moves"):
        raise InputError(f"Cannot write '{path}': it is a folder.")


def _overlap(a: Path, b: Path) -> bool:
    return a.is_relative_to(b) or b.is_relative_to(a) or (a.exists() and os.path.exists(b) and a.samefile(b))
