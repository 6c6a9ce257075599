import pytest

from gmm_core.data.prepare.ordered import answer_order


@pytest.mark.parametrize(
    "scale",
    [
        "1|2|3|10",
        "-2|-1|0|1",
        "1 Extremely well|2 Quite well|3 Not too well",
        "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Somewhat agree|Agree|Strongly agree",
        "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
        "Not at all important|Not very important|Slightly important|Moderately important|Very important",
        "Extremely unlikely|Somewhat unlikely|Somewhat likely|Extremely likely",
        "Never|Rarely|Sometimes|Often|Always",
        "Poor|Fair|Good|Very good|Excellent",
        "Low|Medium|High|Very high",
        "Under 18|18-24|25-34|65+",
        "Less than $25,000|$25,000 - $49,999|$50k-$99k|More than $100,000",
    ],
)
def test_answers_come_in_their_order(scale):
    answers = tuple(scale.split("|"))
    assert answer_order(sorted(answers)[::-1]) == answers


@pytest.mark.parametrize("levels", ["red|green|blue", "Agree|Disagree", "Good|Paris|Bad", "1a|1b|2a", "3M|7up|4Chan"])
def test_other_levels_have_none(levels):
    assert answer_order(levels.split("|")) is None
