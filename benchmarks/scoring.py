"""`gmm score` beside a pandas and scikit-learn script, each a whole process: python benchmarks/scoring.py [ROWS]

Both read the same CSV, apply the same mixture, and write every row with its segment and probabilities.
"""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from gmm_core import SavedModel, fit_segments, save_model  # noqa: E402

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
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n, d)) + rng.normal(0, 3.5 / np.sqrt(d), (k, d))[rng.integers(k, size=n)]
    frame = pd.DataFrame((100 + 10 * values).round(2)).add_prefix("x")
    return frame.assign(customer=[f"C{i:07d}" for i in range(n)], region=rng.choice(["North", "South", "East"], n))


def for_sklearn(saved: SavedModel) -> GaussianMixture:
    """The same mixture in the file's units."""
    mixture, measures = saved.model.mixture, saved.model.recipe.measures
    centre, scale = np.array([(measure.centre, measure.scale) for measure in measures]).T
    peer = GaussianMixture(mixture.k)
    peer.weights_, peer.means_ = np.array(mixture.weights), mixture.means * scale + centre
    peer.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(mixture.covariances * np.outer(scale, scale))).mT
    return peer


def seconds(*arguments: object) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    return min(once(), once())


def main(n: int) -> int:
    print(f"{n:,} rows".ljust(26) + f"{'Peer':>9}{'gmm':>9}{'Times faster':>14}{'Same segment':>14}")
    holds = True
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            source, model, peer, out, peer_out = (
                Path(folder, f) for f in ("in.csv", "m.json", "m.pkl", "a.csv", "b.csv")
            )
            frame = rows(n, *shape)
            frame.to_csv(source, index=False)
            saved = fit_segments(frame[:20_000], shape[1])
            save_model(saved, model)
            peer.write_bytes(pickle.dumps(for_sklearn(saved)))
            theirs = seconds("-c", PEER, peer, source, peer_out)
            ours = seconds("-m", "gmm_core", "score", model, source, "--out", out)
            first, second = (pd.read_csv(path, usecols=["segment"])["segment"] for path in (out, peer_out))
        same = (first == second).mean()
        holds &= theirs / ours >= TARGET and same > 0.9999
        print(f"{name:26}{theirs:7.2f} s{ours:7.2f} s{theirs / ours:14.1f}{same:14.2%}", flush=True)
    print(f"At least {TARGET} times faster: {'holds' if holds else 'MISSED'}")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
