import gzip
import re

import numpy as np
import pytest

from gmm_core.data.levels import level_key
from gmm_core.data.options import ReadOptions
from gmm_core.data.read.tables import read_table
from tests.data.found import CASES


def assert_read(table, found):
    assert table.n_rows == found.rows, table.notes
    for name, wanted in found.values.items():
        column = table[name]
        if isinstance(wanted, str):
            assert column.role == wanted, (name, column.reason)
        elif isinstance(wanted, tuple):
            assert column.levels == tuple(sorted(wanted, key=level_key))
        else:
            np.testing.assert_allclose(column.numbers, wanted, err_msg=name)
            assert column.role == "measure" or len(set(wanted)) < 5
    assert all(table[name].left_out for name in found.left_out)
    assert not any(table[name].left_out for name, wanted in found.values.items() if not isinstance(wanted, str))
    assert {name: table[name].question for name in found.questions} == found.questions


@pytest.mark.parametrize("name", CASES)
def test_a_file_as_other_programs_export_it(name):
    found = CASES[name](np.random.default_rng(0))
    table = read_table(found.content)
    assert_read(table, found)
    assert_read(read_table(gzip.compress(found.content, 1), options=ReadOptions(reading=table.reading())), found)


@pytest.mark.parametrize(
    "name", [name for name in CASES if re.search("questions|header o|header g|logger|summary", name)]
)
def test_a_model_finds_the_header_over_a_single_row(name):
    content = CASES[name](np.random.default_rng(0)).content
    table = read_table(content)
    first = b"".join(content.splitlines(True)[: table.lines[0]])
    row = read_table(first, options=ReadOptions(reading=table.reading()))
    assert row.frame().astype(str).equals(table.frame([0]).astype(str))
