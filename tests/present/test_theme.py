import itertools

import numpy as np
import pytest

from gmm_core.present.blocks.theme import PALETTE, safe_title

# Viénot, Brettel and Mollon (1999), on linear RGB.
SIGHT = {
    "full": np.eye(3),
    "protanopia": np.array([[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]]),
    "deuteranopia": np.array([[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]]),
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def linear(colour):
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def lab(colour, sight):
    x, y, z = np.cbrt(TO_XYZ @ np.clip(sight @ linear(colour), 0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("kind", SIGHT)
def test_the_colours_stay_apart_for_colour_blind_viewers(kind):
    colours = [lab(colour, SIGHT[kind]) for colour in PALETTE]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(colours, 2)) > 15


@pytest.mark.parametrize("background", ["#FFFFFF", "#11161C"])
def test_each_colour_shows_in_light_and_dark(background):
    for colour in PALETTE:
        dim, bright = sorted(TO_XYZ[1] @ linear(each) + 0.05 for each in (colour, background))
        assert bright / dim > 1.9


def test_titles_that_would_break_a_chart_are_changed_and_others_are_not():
    assert safe_title("w [kg].x") == "w [kg].x"
    for name in ("constructor", "__proto__", "image", "a\\b", "a\nb"):
        assert safe_title(name) != name and not set(safe_title(name)) & set("\\\n")
