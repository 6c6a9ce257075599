import pandas as pd

from gmm_core.present.segments.criteria import criterion_chart, first_answer


def candidates(**bics):
    lines = [(k, shape, bic, "ok") for shape, own in bics.items() for k, bic in enumerate(own, 1)]
    return pd.DataFrame(lines, columns=["n_components", "shape", "bic", "status"])


def test_the_first_answer_follows_the_search():
    bics = [900, 600, 300, 295, 310]
    assert not first_answer(candidates(VVV=bics[:1]))
    assert "3 bells or more" in first_answer(candidates(VVV=bics[:3]))
    assert "3 classes describe" in first_answer(candidates(VVV=bics), numeric=False)
    assert "1 bell describes" in first_answer(candidates(VVV=[500, 510, 520]))


def test_the_best_line_ends_where_the_leading_shape_was_stopped():
    chart = criterion_chart(candidates(VVV=[100, 110, 120], EII=[900, 700, 500, 400, 390]))
    assert chart.layer[2].data.sort_values("k")["value"].tolist() == [100, 110, 120]


def test_the_first_answer_agrees_with_the_curve_below_it():
    found = candidates(VVV=[122_200, 116_100, 114_300, 113_500, 113_600, 113_650], EII=[130_000] * 8)
    assert first_answer(found) == "So far, 4 bells describe the data about as well as any number up to 6."
    assert not first_answer(found[:0])
