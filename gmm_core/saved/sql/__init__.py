"""A model of segments as one SELECT that a database can run."""

DIALECTS = {
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
    "sqlite": "SQLite",
}
