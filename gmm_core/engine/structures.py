"""The 14 covariance structures: volume, shape and orientation are each Equal, Variable or plain (I)."""

from gmm_core.errors import InputError

STRUCTURES = {
    "EII": "round, same size",
    "VII": "round, own size",
    "EEI": "upright, same size and shape",
    "VEI": "upright, same shape, own size",
    "EVI": "upright, same size, own shape",
    "VVI": "upright, own size and shape",
    "EEE": "tilted, all alike",
    "VEE": "tilted alike, same shape, own size",
    "EVE": "tilted alike, same size, own shape",
    "VVE": "tilted alike, own size and shape",
    "EEV": "own tilt, same size and shape",
    "VEV": "own tilt and size, same shape",
    "EVV": "own tilt and shape, same size",
    "VVV": "own tilt, size and shape",
}
"""Each code's name in plain words."""

ALIASES = {"full": "VVV", "tied": "EEE", "diag": "VVI", "spherical": "VII"}
FAMILIES = ("gaussian", "student", "bayesian")


def structure_code(name: str, family: str = "gaussian") -> str:
    """The code for a code or for one of scikit-learn's names."""
    code = ALIASES.get(name, str(name).upper())
    if code not in STRUCTURES:
        raise InputError(f"Unknown covariance type {name!r}. Use {', '.join([*ALIASES, *STRUCTURES])}.")
    if code not in structures_of(family):
        raise InputError(f"A Bayesian mixture takes the covariance types {', '.join(ALIASES)}, not {name!r}.")
    return code


def structures_of(family: str) -> tuple[str, ...]:
    """The structures that a family can have. Only four have a conjugate prior."""
    if family not in FAMILIES:
        raise InputError(f"Unknown family {family!r}. Use {', '.join(FAMILIES)}.")
    return tuple(code for code in STRUCTURES if family != "bayesian" or code in ALIASES.values())


def is_diagonal(code: str) -> bool:
    return code[2] == "I"


def covariance_parameters(code: str, k: int, d: int) -> int:
    """The number of free parameters in K covariances."""
    copies = {"I": 0, "E": 1, "V": k}
    return d and copies[code[0]] + copies[code[1]] * (d - 1) + copies[code[2]] * d * (d - 1) // 2


def fewest_rows(code: str, d: int) -> float:
    """The rows that a component needs for its own part of the covariance, less a half since counts are soft."""
    if d == 0 or "V" not in code:
        return 0.5
    return d + 0.5 if code[1] == "V" and code[2] != "I" else 1.5


def equivalent(code: str, k: int, d: int) -> str:
    """The simplest structure that gives the same model: with one component or column, many coincide."""
    if d == 0:
        return "EII"
    if d == 1:
        code = code[0] + "II"
    return code.replace("V", "E") if k == 1 else code
