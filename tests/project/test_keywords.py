import numpy as np
import pytest

from gmm_core import fit_segments
from gmm_core.cli.keywords import keywords_of
from gmm_core.cli.parser import build_parser
from gmm_core.errors import InputError
from gmm_core.project.keywords import check_keywords, plan_of
from gmm_core.project.plan import Plan


def test_options_that_are_not_given_say_nothing():
    for command in ("segment", "anomalies", "inspect"):
        assert plan_of(keywords_of(build_parser().parse_args([command, "file.csv"]))) == Plan()


def test_keywords_as_a_program_gives_them_equal_the_options():
    options = "segment f --columns 1 b --role c=id --k-range 2 4 --covariance full --log b --date-order day-first"
    keywords = {"columns": [1, "b"], "role": {"c": "id"}, "k_range": np.array([2, 4]), "covariance": "full"}
    plan = plan_of(keywords | {"log": "b", "date_order": "day-first"})
    assert plan == plan_of(keywords_of(build_parser().parse_args(options.split())))
    assert (plan.search.k, plan.search.structures, plan.features.logs) == ((2, 3, 4), ("VVV",), (("b", True),))


def test_each_function_refuses_the_options_that_its_command_lacks():
    functions = {"segment": "fit_segments", "anomalies": "fit_anomalies", "inspect": "read_table"}
    options = {command: set(vars(build_parser().parse_args([command, "file.csv"]))) for command in functions}
    options["inspect"] |= {"per", "amount", "as_of", "date", "order", "mix"}  # read_table also rolls up a log
    for command, function in functions.items():
        check_keywords(function, dict.fromkeys(options[command], 1))
        for name in set().union(*options.values()) - options[command]:
            with pytest.raises(InputError, match=f"{function} has no option '{name}'"):
                check_keywords(function, {name: 1})
    with pytest.raises(InputError, match="Give it to fit_anomalies"):
        fit_segments(np.eye(9), top=5)


@pytest.mark.parametrize(
    "keywords, cause",
    [
        ({"outcom": "y"}, "Did you mean 'outcome'"),
        ({"k_range": 3}, "k_range cannot be 3"),
        ({"top": 5, "share": 0.1}, "one way only"),
        ({"costs": (5, 1)}, "needs --outcome"),
        ({"date_order": "iso"}, "day-first"),
        ({"known_good": "perhaps"}, "known_good cannot be"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, cause):
    with pytest.raises(InputError, match=cause):
        plan_of(keywords)
