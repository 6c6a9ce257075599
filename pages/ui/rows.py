"""The downloads of a table's rows with their results."""

from collections.abc import Callable, Mapping
from typing import Any

from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.table import Table
from gmm_core.data.write.export import rows_csv, rows_workbook
from gmm_core.data.write.workbook import fits
from pages.ui.downloads import download


def rows_downloads(
    label: str, name: str, table: Table, recipe: Recipe, added: Callable[[], Mapping[str, Any]], primary: bool = False
) -> None:
    """Buttons for CSV and, if a sheet can hold the rows, for a workbook. `name` has no suffix."""
    download(label, f"{name}.csv", lambda _: rows_csv(table, added(), None, recipe.features), primary)
    if fits(table.n_rows, len(table.columns)):
        download("As a workbook", f"{name}.xlsx", lambda _: rows_workbook(table, added(), None, recipe.features))
