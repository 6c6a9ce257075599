"""From the parsed options to the input, the user's choices, and outputs that are safe to write."""

from argparse import Namespace
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.source import Export, Source, open_source
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.write.export import added_names
from gmm_core.data.write.output import whole_file
from gmm_core.errors import InputError
from gmm_core.progress import Progress

_OUTPUTS = ("out", "filled", "model", "report")


def source_of(args: Namespace, progress: Progress) -> AbstractContextManager[Source]:
    """The input, opened once it is clear that the outputs can be written."""
    _check_outputs(args)
    options = ReadOptions(
        encoding=args.encoding,
        separator=args.separator,
        sheet=args.sheet,
        header_line=args.header_line,
        decimal=args.decimal,
        day_first=args.date_order == "day-first" if args.date_order else None,
        missing=tuple(args.missing),
        not_missing=tuple(args.not_missing),
        keep_fill_codes=args.keep_fill_codes,
        keep_all_rows=args.keep_all_rows,
        keep_spellings=args.keep_spellings,
        roles=tuple(args.role),
    )
    return open_source(args.file, options, args.scheduler, progress)


def choices_of(args: Namespace) -> Choices:
    logs = tuple((name, True) for name in args.log) + tuple((name, False) for name in args.no_log)
    return Choices(tuple(args.columns), tuple(args.exclude), args.outcome, args.weight, logs)


def row_outputs(args: Namespace) -> list[str]:
    """The options that ask for a file of rows."""
    return [name for name in ("out", "filled") if getattr(args, name, None)]


def write_results(
    args: Namespace, source: Source, work: Export, files: dict[Path, bytes], progress: Progress
) -> tuple[Any, list[str]]:
    """Run `work` over all rows and write every output. Returns its counts, and warnings on the files."""
    outputs = row_outputs(args)
    with ExitStack() as stack:  # the small files take their places only if the rows could be written too
        for path, content in files.items():
            stack.enter_context(whole_file(path)).write(content)
        counts, added = source.export(work, [getattr(args, name) for name in outputs], progress)
    warnings = [note.text for note in source.notes if note.warns]
    for name, used in added_names(source.table.names, added).items():
        warnings += [f"The table has a column '{name}' of its own, so the new one is called '{used}'."] * (name != used)
    return counts, warnings


def _outputs(args: Namespace) -> dict[str, Path]:
    return {f"--{name}": path for name in _OUTPUTS if (path := getattr(args, name, None))}


def _check_outputs(args: Namespace) -> None:
    taken = {"the input": args.file} | ({"the model": args.saved} if "saved" in args else {})
    for flag, path in _outputs(args).items():
        for owner, other in taken.items():
            if _overlap(path, other):
                raise InputError(
                    f"{flag} '{path}' would overwrite or mix with {owner}, '{other}'. Choose another place."
                )
        if not path.resolve().parent.is_dir():
            raise InputError(f"Cannot write '{path}': there is no folder '{path.parent}'.")
        if path.is_dir() and flag in ("--model", "--report"):
            raise InputError(f"Cannot write '{path}': it is a folder.")
        if flag in ("--out", "--filled") and path.suffix.lower() in (".xlsx", ".xls", ".parquet"):
            raise InputError(f"{flag} writes CSV, which '{path.name}' would hide. End the name in .csv.")
        taken[flag] = path


def _overlap(a: Path, b: Path) -> bool:
    a, b = a.resolve(), b.resolve()
    return a.is_relative_to(b) or b.is_relative_to(a) or (a.exists() and b.exists() and a.samefile(b))
