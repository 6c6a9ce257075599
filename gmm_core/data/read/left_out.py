"""Columns that say how a file was made, and nothing about its rows: this program's own, and a survey tool's."""

import re

from gmm_core.data.read.roles import name_words

_NEW = "(_new)*"
# A column counts only beside one that no other kind of file has, so that a user's own "segment" or "duration" stays.
_SOURCES = (
    (
        "added by an earlier segmentation",
        re.compile(f"segment_probability{_NEW}"),
        re.compile(rf"(segment(_name|_probability)?|probability_\d+|kmeans_cluster|untypical){_NEW}"),
    ),
    (
        "added by an earlier search for anomalies",
        re.compile(f"anomaly_score{_NEW}"),
        re.compile(f"(anomaly_score|p_value|flagged|reason|incident|verdict){_NEW}"),
    ),
)
_SURVEY_SIGN = re.compile(
    r"(response|respondent|collector|submission)id|location(latitude|longitude)|durationinseconds|distributionchannel"
    r"|submitdate|lastpage|networkid|submissiontime|datesubmitted"
)
_SURVEY_OWN = re.compile(
    rf"{_SURVEY_SIGN.pattern}|(start|end|recorded|submit)(date|time)(utc)?|status|progress|finished|ipaddress|userlanguage"
    r"|duration|(time|seconds)(taken|spent|tocomplete)(seconds)?|(interview|total)time|grouptime\d+|latitude|longitude"
    r"|startlanguage|seed|lastpageseen|recipient\w+"
    r"|externalreference|qrecaptchascore|qrelevantid\w+|\w*(firstclick|lastclick|pagesubmit|clickcount)"
)


def left_out(names: list[str]) -> dict[str, str]:
    """The columns that are no features by default, each with the reason."""
    found = dict[str, str]()
    for reason, sign, own in _SOURCES:
        if any(map(sign.fullmatch, names)):
            found |= dict.fromkeys(filter(own.fullmatch, names), reason)
    keys = {name: "".join(name_words(re.sub(r"[()]", " ", name))) for name in names}
    tools = [name for name, key in keys.items() if _SURVEY_OWN.fullmatch(key)]
    if len(tools) > 1 and any(_SURVEY_SIGN.fullmatch(keys[name]) and "location" not in keys[name] for name in tools):
        found |= dict.fromkeys(tools, "recorded by the survey tool, and no answer")
    return found
