"""How the command line and the library start a project: from some data, and keywords."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of, silent
from gmm_core.project import Project, later
from gmm_core.project.files import File, InMemory, OnDisk
from gmm_core.project.keywords import plan_of
from gmm_core.project.outputs import Outputs


@contextmanager
def open_project(
    data: Any, keywords: Mapping[str, Any], other_inputs: Mapping[str, Path] | None = None, progress: Progress = silent
) -> Iterator[tuple[Project, Outputs]]:
    """The project for a path, a table or a data frame, and the files to write. Parts can be read within the block."""
    keywords, inputs = dict(keywords), dict(other_inputs or {})
    outputs, scheduler = Outputs.taken_from(keywords), keywords.pop("scheduler", None)
    like, earlier = keywords.pop("like", None), keywords.pop("earlier", None)
    inherited = None if like is None else later.plan_like(later.model_bytes(like))
    plan = plan_of(keywords, inherited)
    if scheduler and not isinstance(data, str | os.PathLike):
        raise InputError("A cluster reads the data itself, so give it a path.")
    with ExitStack() as resources:
        file = _file(data, scheduler, resources)
        project = Project(file, plan, earlier=None if earlier is None else _file(earlier, scheduler, resources))
        if not project.compares and (outputs.moves or plan.id):
            raise InputError("--moves and --id need the earlier rows: give --earlier, or --earlier-as-of for a log.")
        paths = {"the input": data, "the earlier rows": earlier, "the earlier model": like}
        outputs.check(
            {name: Path(path) for name, path in paths.items() if isinstance(path, str | os.PathLike)} | inputs
        )
        if inherited:
            table = project.get(project.table, part_of(progress, 0, 0.2))
            project = replace(project, plan=plan_of(keywords, later.for_table(inherited, table)))
        yield project, outputs


def _file(data: Any, scheduler: str | None, resources: ExitStack) -> File:
    if isinstance(data, str | os.PathLike):
        return OnDisk(Path(data), scheduler, resources)
    return InMemory(data if isinstance(data, Table) else _frame(data))


def _frame(data: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(data)
    except (TypeError, ValueError):
        raise InputError(f"The data must be a data frame, a table or a path, not a {type(data).__name__}.") from None
