"""The rows ranked by their log-likelihood under one model, to set beside the anomaly score."""

from typing import NamedTuple

import numpy as np

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.evaluation import Evaluation, evaluate


class PlainRanking(NamedTuple):
    ranks: np.ndarray  # (n,), 1 for the least likely row
    evaluation: Evaluation | None


def plain_ranking(detection: Detection, log_density: np.ndarray) -> PlainRanking:
    ranks, outcome = np.empty(len(log_density), int), detection.outcome
    ranks[np.argsort(log_density)] = np.arange(1, len(ranks) + 1)
    return PlainRanking(ranks, evaluate(-log_density, outcome.anomalous, outcome.normal) if outcome else None)
