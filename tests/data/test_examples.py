import pytest

from gmm_core.data.examples import EXAMPLES
from gmm_core.data.prepare.recipe import Choices, learn_recipe


@pytest.mark.parametrize("name, measures", [("apples", 1), ("elongated", 2), ("customers", 4), ("sensors", 5)])
def test_an_example_says_that_it_is_generated_and_needs_no_choices(name, measures):
    example = EXAMPLES[name]
    table = example.table()
    assert "generated" in table.name and "generated" in example.description
    assert table[example.outcome].role == "category"
    assert len(learn_recipe(table, Choices(outcome=example.outcome)).measures) == measures
    assert table.digest == example.table().digest
