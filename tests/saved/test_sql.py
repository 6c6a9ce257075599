import sqlite3
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from gmm_core import InputError, fit_segments, load_model
from gmm_core.data.examples import purchases
from gmm_core.data.prepare.measure import Measure
from gmm_core.data.prepare.recipe import Category, Recipe
from gmm_core.data.read.tables import table_from_frame
from gmm_core.engine.mixture import Mixture
from gmm_core.saved.scoring import with_baseline
from gmm_core.saved.sql import DIALECTS, query
from gmm_core.saved.storage import model_json
from gmm_core.segments.model import SegmentModel

MODELS = Path(__file__).parents[1] / "models"
ODD = 'it\'s "odd"; --\\ `x` */'
DATABASES = ["duckdb", "sqlite"]
RECIPE = Recipe(
    (
        Measure(ODD, 5.0, 2.0, 0.01, fill_codes=(-999.0,)),
        Measure("debt", 0.5, 1.5, 0.01, shift=2.0),
        Measure("cash", 1.0, 0.7, 0.01, shift=10.0, spikes=(0.0, 50.0)),
        Measure("age", 40.0, 10.0, 1.0, knots=(25.0, 30.0, 60.0), scores=(-1.5, 0.2, 1.0)),
    ),
    (
        Category("town", ("Århus", "O'Neill\\", "North end", "(other)"), ("Rare", "rarer")),
        Category("floor", ("1", "2.5", "007")),
        Category("size", ("Small", "Medium", "Large"), scores=(-1.0, 0.1, 1.3)),
        Category("member", ("False", "True")),
    ),
)


def rows(n=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            ODD: np.where(rng.random(n) < 0.1, -999, rng.normal(5, 2, n)),
            "debt": rng.normal(2, 9, n),
            "cash": rng.choice([0, 50, np.nan], n),
            "age": rng.integers(18, 70, n).astype(float),
            "town": rng.choice(["Århus", "O'Neill\\", "North end", " NORTH END", "Rare", "rarer", "Unseen"], n),
            "floor": rng.choice([1, 2.5, 7, 9], n),
            "size": rng.choice(["Small", "Medium", "large", "Huge"], n),
            "member": rng.random(n) < 0.5,
        }
    )
    frame["cash"] = frame["cash"].fillna(pd.Series(rng.lognormal(3, 1, n)))
    frame = frame.astype({"member": "boolean"}).mask(rng.random(frame.shape) < 0.1)
    frame.iloc[0] = None
    return pd.concat([frame, frame[:20]], ignore_index=True)


def model(family="gaussian", full=True, segment_of=(0, 1, 0, 2)):
    rng, k, d = np.random.default_rng(1), len(segment_of), len(RECIPE.apply(table_from_frame(rows())).steps)
    roots = rng.normal(size=(k, d, d))
    spreads = roots @ roots.mT + np.eye(d) if full else rng.uniform(0.3, 3, (k, d, 1))
    chances = np.hstack([rng.dirichlet(np.ones(size), k) for size in RECIPE.levels])
    shape = ("VVV" if full else "VVI", family, rng.uniform(2, 9, k))
    mixture = Mixture.of(rng.dirichlet([9] * k), rng.normal(size=(k, d)), spreads, *shape, chances, RECIPE.levels)
    plain = SegmentModel.numbered(RECIPE, mixture, segment_of)
    named = replace(plain, names=(ODD, *plain.names[1:]), numbers=(1, 3, 7)[: plain.k])
    table = table_from_frame(rows())
    return with_baseline(named, table, named.assign(table).segment)


def executed(text, frame, database):
    if database == "duckdb":
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.register("shop", frame)
            found = connection.sql(text).df()
    else:
        connection = sqlite3.connect(":memory:")
        frame.to_sql("shop", connection, index=False)
        found = pd.read_sql(text, connection)
        connection.close()
    return found


def run(saved, frame, database):
    frame = frame.assign(place=range(len(frame)))
    found = executed(saved.sql("shop", database), frame, database)
    assert list(found) == [*frame, "segment", "segment_name", "segment_probability"] and len(found) == len(frame)
    return found.sort_values("place", ignore_index=True)


def assert_alike(found, wanted):
    assert found["segment"].fillna(0).tolist() == wanted["segment"].fillna(0).tolist()
    assert found["segment_name"].dropna().tolist() == wanted["segment_name"].dropna().tolist()
    chances = [frame["segment_probability"].to_numpy(float) for frame in (found, wanted)]
    np.testing.assert_allclose(*chances, atol=2e-6)


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("full", [True, False])
@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_a_database_assigns_as_the_model_does(family, full, database):
    saved = model(family, full)
    wanted = saved.score(rows())
    assert set(wanted["segment"].dropna()) == {1, 3, 7} and wanted["segment"].isna().any()
    assert_alike(run(saved, rows(), database), wanted)


@pytest.mark.parametrize("database", DATABASES)
def test_one_segment_and_kept_files(database):
    saved = model(segment_of=(0,))
    assert_alike(run(saved, rows(), database), saved.score(rows()))
    frame = pd.read_csv(MODELS / "rows.csv")
    for path in MODELS.glob("segments*.json"):
        assert_alike(run(load_model(path), frame, database), load_model(path).score(frame))


@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_past_the_limit_a_row_that_lacks_a_required_measure_gets_null(monkeypatch, family):
    monkeypatch.setattr(query, "MOST_OPTIONAL", 2)
    saved, frame = model(family), rows()
    found, whole = run(saved, frame, "duckdb"), frame.notna().all(axis=1) & (frame["size"] != "Huge")
    given = found["segment"].notna()
    assert given[whole].all() and not given[frame["age"].isna()].any() and "gets NULL" in saved.sql("shop")
    assert_alike(found[given], saved.score(frame)[given])


@pytest.mark.parametrize("database", DATABASES)
def test_a_cell_that_sql_cannot_read_gives_null_and_a_blank_is_missing(database):
    frame = rows().dropna()[:5].reset_index(drop=True)
    frame = frame.assign(age=["41", "", "NA", "41 years", "41"], town=["Rare"] * 4 + ["North  end"])
    found = run(model(), frame, database)
    assert_alike(found[:3], model().score(frame[:3].assign(age=[41, None, None])))
    assert found["segment"][3:].isna().all()


@pytest.fixture(scope="module")
def of_log():
    return fit_segments(purchases(n=150), 3, per="Customer", mix="Category")


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("as_of", [None, "2025-09-30"])
def test_a_database_sums_up_a_log_as_the_model_does(of_log, as_of, database):
    log = purchases(1, 200)
    log.loc[::40, "Order"], log.loc[::55, "Price"], log.loc[::70, "Date"] = None, None, None
    log.loc[3, "Date"] = pd.Timestamp("2099-12-31")
    found = executed(of_log.sql("shop", database, from_log=True, as_of=as_of), log, database)
    found, wanted = (f.sort_values("Customer", ignore_index=True) for f in (found, of_log.score(log, as_of)))
    derived = list(found)[1:-3]
    assert (
        set(derived) >= set(of_log.model.recipe.features) and found["Customer"].tolist() == wanted["Customer"].tolist()
    )
    np.testing.assert_allclose(*(f[derived].to_numpy(float, na_value=np.nan) for f in (found, wanted)), atol=1.1e-4)
    assert found["segment"].tolist() == wanted["segment"].tolist()


@pytest.mark.parametrize("database", DATABASES)
def test_a_database_counts_day_numbers(database):
    log = purchases(1, 200)
    log = log.assign(day=log.pop("Date").dt.day_of_year.mask(log.index % 70 == 0))
    fitted = load_model(model_json(fit_segments(log, 2, per="Customer", covariance="EEI")))
    found = executed(fitted.sql("shop", database, from_log=True, as_of="300"), log, database)
    found, wanted = (f.sort_values("Customer", ignore_index=True) for f in (found, fitted.score(log, "300")))
    assert found["segment"].tolist() == wanted["segment"].tolist()
    np.testing.assert_array_equal(*(f["recency_days"].to_numpy(float, na_value=np.nan) for f in (found, wanted)))


@pytest.mark.parametrize("database", DATABASES)
def test_a_line_that_the_query_cannot_read_gives_its_customer_no_segment(of_log, database):
    log = purchases(1, 200).dropna(subset="Customer").reset_index(drop=True)
    typed = log.assign(Date=log["Date"].dt.strftime("%Y%m%d"), Price=log["Price"].astype(str))
    typed.loc[5, "Price"], typed.loc[90, "Date"] = f"${log.loc[5, 'Price']}", f"{log.loc[90, 'Date']:%d/%m/%Y}"
    found = executed(of_log.sql("shop", database, from_log=True), typed, database).set_index("Customer")["segment"]
    assert set(found.index[found.isna()]) == set(log.loc[[5, 90], "Customer"])
    assert found.dropna().eq(of_log.score(log).set_index("Customer")["segment"].loc[found.dropna().index]).all()


def test_what_cannot_come_from_a_log_is_named(of_log):
    assert "use --from-log" in of_log.sql("shop")
    assert all(sqlglot.parse_one(of_log.sql("shop", dialect, True), dialect).key == "select" for dialect in DIALECTS)
    with pytest.raises(InputError, match="fitted with --per"):
        model().sql("shop", from_log=True)
    with pytest.raises(InputError, match="cannot work out 'Region'"):
        fit_segments(purchases(n=60), 1, per="Customer", columns=["monetary", "Region"]).sql("shop", from_log=True)


def test_sqlite_joins_through_an_index():
    connection = sqlite3.connect(":memory:")
    rows().to_sql("shop", connection, index=False)
    plan = connection.execute(f"EXPLAIN QUERY PLAN {model().sql('shop', 'sqlite')}").fetchall()
    connection.close()
    assert "AUTOMATIC" in plan[-1][-1]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_as_one_select_with_the_names_intact(dialect):
    (tree,) = sqlglot.parse(model("student").sql("sales.shop", dialect), dialect)
    assert tree.key == "select" and ODD in {column.name for column in tree.find_all(sqlglot.exp.Column)}
    assert ODD in {literal.name for literal in tree.find_all(sqlglot.exp.Literal)}


@pytest.mark.parametrize("table", ["", "my shop", "shop; DROP TABLE shop", "(SELECT 1)", "f(1)", "a, b", "'"])
def test_what_is_no_name_of_a_table_is_refused(table):
    with pytest.raises(InputError, match="no table's name"):
        model().sql(table)


def test_an_unknown_dialect_and_a_detector_are_refused():
    with pytest.raises(InputError, match="Choose from duckdb"):
        model().sql("shop", "oracle")
    with pytest.raises(InputError, match="finds anomalies"):
        load_model(MODELS / "anomalies-v1.json").sql("shop")
