"""Pieces of SQL as text. Arithmetic reads alike in every dialect; sqlglot writes the rest, and all of a user's text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from gmm_core.errors import InputError
from gmm_core.saved.sql import DIALECTS

LONGEST_CHAIN = 50  # of terms in a row, as parsers limit the depth of an expression
TINY = 1e-50  # a smaller constant counts as zero: PostgreSQL refuses a product that underflows


def total(terms: Iterable[str], operator: str = "+") -> str:
    terms = list(terms) or ["0"]
    if len(terms) <= LONGEST_CHAIN:
        return f" {operator} ".join(terms)
    runs = (terms[i : i + LONGEST_CHAIN] for i in range(0, len(terms), LONGEST_CHAIN))
    return total((f"({total(run, operator)})" for run in runs), operator)


def lookup(key: str, results: Mapping[int, str], otherwise: str = "") -> str:
    whens = " ".join(f"WHEN {value} THEN {result}" for value, result in results.items())
    return f"CASE {key} {whens} ELSE {otherwise} END" if otherwise else f"CASE {key} {whens} END"


def columns(expressions: Mapping[str, str]) -> str:
    return ",".join(f"\n  {expression} AS {name}" for name, expression in expressions.items())


def rounded(value: str, decimals: int) -> str:
    """PostgreSQL rounds floating point only to whole numbers."""
    return f"ROUND(1e{decimals} * {value}) / 1e{decimals}"


@dataclass(frozen=True)
class Dialect:
    name: str

    def __post_init__(self) -> None:
        if self.name not in DIALECTS:
            raise InputError(f"'{self.name}' is not an SQL dialect. Choose from {', '.join(DIALECTS)}.")

    def _written(self, expression: exp.Expression) -> str:
        return expression.sql(self.name)

    def identifier(self, name: str) -> str:
        return self._written(exp.to_identifier(name, quoted=True))

    def string(self, text: str) -> str:
        return self._written(exp.Literal.string(text))

    def number(self, value: float) -> str:
        """In floating point. Decimal arithmetic would be far slower, and in Snowflake it would round."""
        text = repr(float(value))
        text = text if "e" in text else f"{text}e0"
        text = f"({text})" if text.startswith("-") else text
        return f"{text}::FLOAT8" if self.name in ("postgres", "snowflake") else text

    def linear(self, constant: float, factors: Iterable[float], names: Iterable[str]) -> str:
        pairs = ((factor, name) for factor, name in zip(factors, names, strict=True) if abs(factor) > TINY)
        return total([self.number(constant), *(f"{self.number(factor)} * {name}" for factor, name in pairs)])

    def table(self, name: str) -> str:
        """A table's name as it would be typed in a query, with a schema and quotes where it needs them."""
        try:
            table = sqlglot.parse_one(name, self.name, into=exp.Table)
        except SqlglotError:
            table = None
        named = isinstance(table, exp.Table) and all(isinstance(part, exp.Identifier) for part in table.parts)
        if not (table and named and {key for key, value in table.args.items() if value} <= {"this", "db", "catalog"}):
            example = self.identifier("my customers")
            raise InputError(f"'{name}' is no table's name. Write it as in a query: shop.customers, or {example}.")
        return table.sql(self.name, comments=False)

    def cast(self, value: str, kind: str) -> str:
        return f"CAST({value} AS {self._written(exp.DataType.build(kind))})"

    def day_number(self, moment: str) -> str:
        """The days since 1970 of a date or a time. Other cells give NULL, or an error where columns have firm types."""
        day = self.cast(moment, "date")
        if self.name in ("sqlite", "duckdb"):
            text = f"REPLACE(TRIM({self.cast(moment, 'text')}), '/', '-')"
            spread = " || '-' || ".join(f"SUBSTR({text}, {part})" for part in ("1, 4", "5, 2", "7, 2"))
            iso = (
                f"CASE WHEN {text} LIKE '____-__-__%' THEN SUBSTR({text}, 1, 10) "
                f"WHEN {self.as_number(text)} BETWEEN 1e7 AND 1e8 THEN {spread} END"  # as in 19970101
            )
            if self.name == "sqlite":
                return f"CAST(JULIANDAY({iso}) - JULIANDAY('1970-01-01') AS INTEGER)"
            day = f"TRY_{self.cast(iso, 'date')}"
        return f"UNIX_DATE({day})" if self.name == "bigquery" else f"({day} - DATE '1970-01-01')"

    def greatest(self, values: list[str]) -> str:
        if len(values) == 1:
            return values[0]
        return f"{'MAX' if self.name == 'sqlite' else 'GREATEST'}({', '.join(values)})"

    def as_number(self, value: str) -> str:
        """A cell as a number. Other text gives NULL, or an error in a database whose columns have firm types."""
        if self.name == "sqlite":  # which casts any text to 0
            return f"CASE WHEN {self.cast(value, 'double')} = {value} THEN {self.cast(value, 'double')} END"
        return f"TRY_{self.cast(value, 'double')}" if self.name == "duckdb" else self.cast(value, "double")

    def text_as_number(self, text: str) -> str:
        """NULL unless the text is a plain number."""
        if self.name == "sqlite":
            return self.as_number(text)
        return f"CASE WHEN {self._matches(text, '^-?[0-9]{1,15}([.][0-9]+)?$')} THEN {self.cast(text, 'double')} END"

    def is_plain(self, text: str) -> str:
        """Whether the text is ASCII with single spaces, so that LOWER is all that it takes to compare it."""
        if self.name == "sqlite":
            return f"{text} NOT GLOB '*[^ -~]*' AND {text} NOT GLOB '*  *'"
        return self._matches(text, "^([!-~] ?)*$")

    def _matches(self, text: str, pattern: str) -> str:
        return self._written(exp.RegexpLike(this=exp.Var(this=text), expression=exp.Literal.string(pattern)))

    @property
    def fence(self) -> str:
        """Keeps the planner from pasting one step's expressions into the next, which would grow exponentially."""
        return {"postgres": " OFFSET 0", "sqlite": " LIMIT -1 OFFSET 0"}.get(self.name, "")
