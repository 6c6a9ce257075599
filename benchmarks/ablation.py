"""What each device of the anomaly score adds: python -m benchmarks.ablation [--adbench FOLDER] [--classes FOLDER ...]

--adbench has ADBench's .npz files. --classes have CSV files with a published class in the last column; a few rows of
one class are the anomalies among the others. The last folder's tables are also scored with wrong cells put into them.
Without these options, only generated sets are scored.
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
MOST_ROWS = 3000


def designs(keep=lambda design: True, change=lambda design: design):
    return fitting, "UNLABELLED", tuple(change(design) for design in members.UNLABELLED if keep(design))


VARIANTS = {
    "The score": [],
    "Without the worst cell": [(fitting, "MISFITS", ())],
    "Without the worst cell by rank": [(fitting, "MISFITS", (False,))],
    "Without the worst cell by distance": [(fitting, "MISFITS", (True,))],
    "Without trimming": [designs(change=lambda design: replace(design, trimmed=design.trimmed * 1e-9))],
    "Without the two members on ranks": [designs(lambda design: not design.by_rank)],
    "Without the two of K = 1": [designs(lambda design: design.k != 1)],
    "Without the two that have no correlations": [designs(lambda design: design.correlated)],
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


def tables(folder):
    """The numeric columns, of at most `MOST_ROWS` rows and with medians in their gaps, and the classes."""
    for path in sorted(folder.glob("*.csv")):
        frame = pd.read_csv(path)
        frame = frame.sample(MOST_ROWS, random_state=0) if len(frame) > MOST_ROWS else frame
        values = frame.iloc[:, :-1].select_dtypes("number")
        if values.shape[1] > 1:
            yield values.fillna(values.median()).to_numpy(float, copy=True), frame.iloc[:, -1]


def rare_classes(folder):
    """Two sets from each table: its smallest class at 3% of the others, and its second smallest at 8%."""
    rng = np.random.default_rng(0)
    for values, classes in tables(folder):
        for rare, share in zip(classes.value_counts().index[::-1], (0.03, 0.08), strict=False):
            usual = np.flatnonzero(classes != rare)
            rows = np.r_[usual, rng.permutation(np.flatnonzero(classes == rare))[: max(int(share * len(usual)), 5)]]
            if len(usual) >= 100:
                yield values[rows], np.arange(len(rows)) >= len(usual)


def wrong_cells(folder):
    """In 2% of the rows, one cell of a column with over ten values is moved by four standard deviations."""
    rng = np.random.default_rng(0)
    for values, _ in tables(folder):
        varied, n = np.flatnonzero([len(np.unique(column)) > 10 for column in values.T]), len(values)
        if n >= 200 and len(varied):
            rows, columns = rng.choice(n, n // 50, replace=False), rng.choice(varied, n // 50)
            values[rows, columns] += rng.choice([-4, 4], len(rows)) * values.std(0)[columns]
            yield values, np.isin(np.arange(n), rows)


def generated():
    """Sound groups that trimming leaves out: a machine's modes, a far group, and four groups with moved cells."""
    machine = sensors().dropna()
    yield machine.select_dtypes("number").to_numpy(), machine["Fault"].eq("Yes").to_numpy()
    wrong, values = np.arange(2000) < 20, np.random.default_rng(0).normal(size=(2000, 3))
    values[wrong] *= 7 / np.linalg.norm(values[wrong], axis=1, keepdims=True)
    values[1600:] += 30
    yield values, wrong
    for d in (10, 40, 160):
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
    parser.add_argument("--classes", type=Path, nargs="+", default=[])
    args = parser.parse_args()
    sources = {
        "ADBench": adbench(args.adbench) if args.adbench else (),
        **{f"Rare classes, {folder.name}": rare_classes(folder) for folder in args.classes},
        "Wrong cells": wrong_cells(args.classes[-1]) if args.classes else (),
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
