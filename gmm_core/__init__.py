"""Mixture-model analysis of a table."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Each name is imported on first use, so that `gmm --help` loads no heavy library.
_HOMES = {
    "AnomalyDetector": "estimators.detector",
    "BayesianGaussianMixture": "estimators.mixtures",
    "BernoulliMixture": "estimators.mixtures",
    "GaussianMixture": "estimators.mixtures",
    "InputError": "errors",
    "KMeans": "estimators.mixtures",
    "SavedModel": "saved.scoring",
    "StudentMixture": "estimators.mixtures",
    "fit_anomalies": "frames",
    "fit_segments": "frames",
    "flag_anomalies": "frames",
    "load_model": "saved.storage",
    "matched_accuracy": "segments.agreement",
    "read_table": "frames",
    "save_model": "saved.storage",
    "sweep": "estimators.selection",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
