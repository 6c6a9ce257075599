"""From a log, with a line for each purchase or event, to a table with one row for each customer."""

from gmm_core.data.prepare.rollup.customers import roll_up
from gmm_core.data.prepare.rollup.guess import day_columns, log_warning, row_noun, suggest_per
from gmm_core.data.prepare.rollup.plan import PerChoices, RollUp, plan_roll_up

__all__ = ["PerChoices", "RollUp", "day_columns", "log_warning", "plan_roll_up", "roll_up", "row_noun", "suggest_per"]
