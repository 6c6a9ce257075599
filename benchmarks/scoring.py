"""`gmm score` beside a pandas and scikit-learn script, each a whole process: python -m benchmarks.scoring [ROWS]

Both read the same CSV, apply the same mixture, and write every row with its segment and probabilities.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

from benchmarks.common import groups, heading, line, seconds, timed
from gmm_core import SavedModel, fit_segments, save_model

TARGET = 3
SHAPES = {"3 columns, 3 segments": (3, 3), "10 columns, 5 segments": (10, 5)}
# It rounds the probabilities as gmm does, which makes its writing faster.
PEER = """
import pickle, sys
import pandas as pd
model = pickle.load(open(sys.argv[1], "rb"))
frame = pd.read_csv(sys.argv[2])
probabilities = model.predict_proba(frame.drop(columns=["customer", "region"]).to_numpy())
frame["segment"] = probabilities.argmax(1) + 1
frame["segment_probability"] = probabilities.max(1).round(6)
for j, column in enumerate(probabilities.T, 1):
    frame[f"probability_{j}"] = column.round(6)
frame.to_csv(sys.argv[3], index=False)
"""


def rows(n: int, d: int, k: int) -> pd.DataFrame:
    frame = pd.DataFrame((100 + 10 * groups(n, d, k)[0]).round(2)).add_prefix("x")
    regions = np.random.default_rng(0).choice(["North", "South", "East"], n)
    return frame.assign(customer=[f"C{i:07d}" for i in range(n)], region=regions)


def for_sklearn(saved: SavedModel) -> GaussianMixture:
    """The same mixture in the file's units."""
    mixture, measures = saved.model.mixture, saved.model.recipe.measures
    centre, scale = np.array([(measure.centre, measure.scale) for measure in measures]).T
    peer = GaussianMixture(mixture.k)
    peer.weights_, peer.means_ = np.array(mixture.weights), mixture.means * scale + centre
    peer.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(mixture.covariances * np.outer(scale, scale))).mT
    return peer


def process_time(*arguments: object) -> float:
    command = [sys.executable, *map(str, arguments)]
    return timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), 2)[0]


def main(n: int) -> int:
    heading(f"Scoring {n:,} rows", "File", "pandas and scikit-learn", "gmm score", "Times faster", "Same segment")
    holds = True
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            source, model, peer, out, peer_out = (
                Path(folder, f) for f in ("in.csv", "m.json", "m.pkl", "a.csv", "b.csv")
            )
            frame = rows(n, *shape)
            frame.to_csv(source, index=False)
            saved = fit_segments(frame[:20_000], shape[1], exclude="region", covariance="full")  # as the peer has
            save_model(saved, model)
            peer.write_bytes(pickle.dumps(for_sklearn(saved)))
            theirs = process_time("-c", PEER, peer, source, peer_out)
            ours = process_time("-m", "gmm_core", "score", model, source, "--out", out)
            first, second = (pd.read_csv(path, usecols=["segment"])["segment"] for path in (out, peer_out))
        same = (first == second).mean()
        holds &= theirs / ours >= TARGET and same > 0.9999
        line(name, seconds(theirs), seconds(ours), f"{theirs / ours:.1f}", f"{same:.2%}")
    print(f"\nAt least {TARGET} times faster: {'holds' if holds else 'MISSED'}")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
