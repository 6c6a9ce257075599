"""How the command line and the library start a project: from some data, and keywords."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.project import Project
from gmm_core.project.files import InMemory, OnDisk
from gmm_core.project.keywords import plan_of
from gmm_core.project.outputs import Outputs


@contextmanager
def open_project(
    data: Any, keywords: Mapping[str, Any], other_inputs: Mapping[str, Path] | None = None
) -> Iterator[tuple[Project, Outputs]]:
    """The project for a path, a table or a data frame, and the files to write. Parts can be read within the block."""
    keywords, inputs = dict(keywords), dict(other_inputs or {})
    outputs, scheduler = Outputs.taken_from(keywords), keywords.pop("scheduler", None)
    plan = plan_of(keywords)
    if isinstance(data, str | os.PathLike):
        file = OnDisk(Path(data), scheduler)
        outputs.check({"the input": file.path, **inputs})
        with file.resources:
            yield Project(file, plan), outputs
    elif scheduler:
        raise InputError("A cluster reads the data itself, so give it a path.")
    else:
        outputs.check(inputs)
        yield Project(InMemory(data if isinstance(data, Table) else _frame(data)), plan), outputs


def _frame(data: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(data)
    except (TypeError, ValueError):
        raise InputError(f"The data must be a data frame, a table or a path, not a {type(data).__name__}.") from None
