"""The files that a run writes, all of them or none."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from gmm_core.data.parts.source import Export, Source
from gmm_core.data.write.export import added_names
from gmm_core.data.write.output import whole_file
from gmm_core.errors import InputError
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
            for owner, other in taken.items():
                if _overlap(path, other):
                    raise InputError(
                        f"{flag} '{path}' would overwrite or mix with {owner}, '{other}'. Choose another place."
                    )
            if not path.resolve().parent.is_dir():
                raise InputError(f"Cannot write '{path}': there is no folder '{path.parent}'.")
            if path.is_dir() and flag in ("--model", "--report", "--moves"):
                raise InputError(f"Cannot write '{path}': it is a folder.")
            if flag in ("--out", "--filled", "--moves") and path.suffix.lower() in (".xlsx", ".xls", ".parquet"):
                raise InputError(f"{flag} writes CSV, which '{path.name}' would hide. End the name in .csv.")
            taken[flag] = path

    def write(
        self, source: Source, work: Export, files: Mapping[Path, bytes], progress: Progress
    ) -> tuple[Any, list[str]]:
        """Run `work` over all rows and write its rows and the `files`. Returns its counts, and warnings."""
        with ExitStack() as stack:  # the small files take their places only if the rows could be written too
            for path, content in files.items():
                stack.enter_context(whole_file(path)).write(content)
            counts, added = source.export(work, [getattr(self, name) for name in self.of_rows], progress)
        return counts, [note.text for note in source.notes if note.warns] + [
            f"The table has a column '{name}' of its own, so the new one is called '{used}'."
            for name, used in added_names(source.table.names, added).items()
            if name != used
        ]


def _overlap(a: Path, b: Path) -> bool:
    a, b = a.resolve(), b.resolve()
    return a.is_relative_to(b) or b.is_relative_to(a) or (a.exists() and b.exists() and a.samefile(b))
