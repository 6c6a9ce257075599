"""What each device of the anomaly score adds: python -m benchmarks.ablation [--adbench FOLDER] [--classes FOLDER]

--adbench has ADBench's .npz files. --classes has CSV files with a published class in the last column; a few rows of
one class are the anomalies among the others. Without them, only generated sets are scored.
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.common import groups, heading, line
from gmm_core import AnomalyDetector
from gmm_core.anomalies.score import fitting, members
from gmm_core.data.examples import sensors

SEEDS = (0, 1, 2)


def designs(keep=lambda design: True, change=lambda design: design):
    return fitting, "UNLABELLED", tuple(change(design) for design in members.UNLABELLED if keep(design))


VARIANTS = {
    "The score": [],
    "Without trimming": [designs(change=lambda design: replace(design, trimmed=design.trimmed * 1e-9))],
    "Without the two members on ranks": [designs(lambda design: not design.by_rank)],
    "Without the two of K = 1": [designs(lambda design: design.k != 1)],
    "Without the two of K = 3": [designs(lambda design: design.k != 3)],
    "Without the knee": [(fitting, "SLOPE", 1.0)],
    "With equal weights": [(fitting, "WIDEST", 1e9)],
    "Without the ridge for ties": [(members, "TIES", 0.0)],
    "Without dropping clumps": [designs(change=lambda design: replace(design, drops_clumps=False))],
    "Without repeats on few rows": [(fitting, "FEW_ROWS", (1, 3))],
}


def adbench(folder):
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as data:
            yield data["X"], data["y"] == 1


def rare_classes(folder):
    """Two sets from each table: its smallest class at 3% of the others, and its second smallest at 8%."""
    rng = np.random.default_rng(0)
    for path in sorted(folder.glob("*.csv")):
        frame = pd.read_csv(path)
        values, classes = frame.iloc[:, :-1].select_dtypes("number"), frame.iloc[:, -1]
        for rare, share in zip(classes.value_counts().index[::-1], (0.03, 0.08), strict=False):
            usual = np.flatnonzero(classes != rare)
            rows = np.r_[usual, rng.permutation(np.flatnonzero(classes == rare))[: max(int(share * len(usual)), 5)]]
            if len(usual) >= 100:
                yield values.fillna(values.median()).to_numpy()[rows], np.arange(len(rows)) >= len(usual)


def generated():
    """Sound groups that trimming leaves out: a machine's modes, a far group, and four groups with moved cells."""
    machine = sensors().dropna()
    yield machine.select_dtypes("number").to_numpy(), machine["Fault"].eq("Yes").to_numpy()
    wrong, values = np.arange(2000) < 20, np.random.default_rng(0).normal(size=(2000, 3))
    values[wrong] *= 7 / np.linalg.norm(values[wrong], axis=1, keepdims=True)
    values[1600:] += 30
    yield values, wrong
    for d in (10, 40):
        values = groups(2000, d, 4)[0]
        values[wrong, np.arange(20) % d] += 7
        yield values, wrong


def figures(sets, scores_of):
    scored = [(truth, scores_of(values, seed)) for values, truth in sets for seed in SEEDS]
    means = np.mean([(roc_auc_score(*pair), average_precision_score(*pair)) for pair in scored], axis=0)
    return "{:.3f}, {:.3f}".format(*means)


def forest(values, seed):
    return -IsolationForest(random_state=seed).fit(values).score_samples(values)


def ours(values, seed):
    return AnomalyDetector(false_alarm_rate=0.1, random_state=seed).fit(values).anomaly_scores_


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adbench", type=Path)
    parser.add_argument("--classes", type=Path)
    args = parser.parse_args()
    sources = {
        "ADBench": adbench(args.adbench) if args.adbench else (),
        "Rare classes": rare_classes(args.classes) if args.classes else (),
        "Generated": generated(),
    }
    families = {name: sets for name, source in sources.items() if (sets := list(source))}
    heading("Mean ROC AUC and average precision, unlabelled", "", *(f"{n} ({len(s)})" for n, s in families.items()))
    line("Isolation Forest", *(figures(sets, forest) for sets in families.values()))
    for name, changes in VARIANTS.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            line(name, *(figures(sets, ours) for sets in families.values()))


if __name__ == "__main__":
    main()
