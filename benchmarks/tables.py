"""Randomly drawn tables with known groups, or with none. A seed fixes the size, the shapes and the column types."""

import numpy as np
import pandas as pd

FORMS = ("round", "tilted", "factors", "skewed", "heavy", "flat")
TYPES = ("measures", "measures", "amounts", "ratings", "counts", "zeros", "flags", "mixed")


def _between(rng, low, high):
    return round(float(np.exp(rng.uniform(np.log(low), np.log(high)))))


def _noise(rng, form, n, d):
    """Rows around zero, with a spread of about 1 in the directions that part groups."""
    if form == "skewed":
        shape = rng.uniform(1.5, 5)
        return (rng.gamma(shape, size=(n, d)) - shape) / np.sqrt(shape) * rng.choice([-1, 1], d)
    if form == "flat":
        return rng.uniform(-1.7, 1.7, (n, d))
    values = rng.normal(size=(n, d))
    if form == "heavy":
        dof = rng.uniform(2.5, 6)
        return 0.85 * values * np.sqrt(dof / rng.chisquare(dof, (n, 1)))
    if form == "tilted":
        return values @ (np.linalg.qr(rng.normal(size=(d, d)))[0] * rng.uniform(0.3, 1.4, d)).T
    return values


def _typed(rng, kind, latent):
    """A column as a file would hold it."""
    z = (latent - latent.mean()) / latent.std()
    if kind == "mixed":
        kind = rng.choice(["measures", "amounts", "ratings", "counts", "zeros", "flags", "words"])
    if kind == "amounts":
        return np.exp(4 + rng.uniform(0.5, 1.2) * z).round(2)
    if kind == "ratings":
        return np.clip(np.round(rng.uniform(2.6, 3.9) + 1.2 * z), 1, 5).astype(int)
    if kind == "counts":
        return np.floor(np.exp(rng.uniform(0, 1.5) + 0.8 * z)).astype(int)
    if kind == "zeros":
        return np.where(z > rng.uniform(-0.5, 0.6), np.exp(3 + z), 0).round(2)
    if kind == "flags":
        return np.where(z > rng.uniform(-0.6, 0.6), "yes", "no")
    if kind == "words":
        return rng.permutation(["north", "south", "east", "west"])[np.digitize(z, [-0.8, 0, 0.8])]
    return (rng.uniform(10, 100) + rng.uniform(1, 9) * z).round(rng.integers(1, 4))


def _table(rng, k):
    form, kind = rng.choice(FORMS), rng.choice(TYPES)
    d = _between(rng, 2 if kind in ("measures", "amounts") else 6, 40)
    n = _between(rng, max(40 * k, 60), 8000)
    truth = rng.choice(k, n, p=rng.dirichlet(np.full(k, 6)))
    latent = np.empty((n, d))
    for j in range(k):
        latent[truth == j] = _noise(rng, form, np.sum(truth == j), d) * rng.uniform(0.8, 1.2)
    if k > 1:
        draws = rng.normal(size=(8, k, d))
        nearest = [np.linalg.norm(c[:, None] - c, axis=2)[np.triu_indices(k, 1)].min() for c in draws]
        apart = rng.uniform(3.5, 7) * (1.0 if kind in ("measures", "amounts") else 1.25)
        latent += (draws[np.argmax(nearest)] * apart / max(nearest))[truth]
    latent = np.c_[latent, rng.normal(size=(n, rng.choice([0, 0, 1, d // 2 + 1])))]  # idle columns
    if form == "factors" or (k == 1 and rng.random() < 0.7):
        count = min(rng.integers(1, 4), max(d // 3, 1))
        latent += _noise(rng, form, n, count) @ rng.normal(0.3, 0.7, (count, latent.shape[1]))
    frame = pd.DataFrame({f"v{j}": _typed(rng, kind, column) for j, column in enumerate(latent.T)})
    if d > 3 and rng.random() < 0.2:
        frame = frame.mask(rng.random(frame.shape) < rng.uniform(0.02, 0.15))
    return frame, truth, f"{form} {kind}"


def groups(rng):
    """Two to eight convex groups."""
    return _table(rng, _between(rng, 1.8, 8))


def cloud(rng):
    """One cloud: straight, bent, with a derived column, or with each row copied."""
    twist = rng.choice(["", "", "", "", "bent", "ratio", "copies"])
    if twist in ("", "copies"):
        frame, truth, kind = _table(rng, 1)
        if twist and "measures" in kind:
            rows = np.arange(min(len(frame), 500)).repeat(rng.integers(2, 12))
            return frame.iloc[rows].reset_index(drop=True), truth[rows], f"{kind} copies"
        return frame, truth, kind
    n = _between(rng, 150, 8000)
    a, b = rng.normal(size=(2, n))
    if twist == "bent":
        columns = [a, np.sin(rng.uniform(0.7, 1.5) * a + rng.uniform(0, 3)) * 2 + rng.uniform(0.1, 0.5) * b]
    else:
        columns = [cost := np.exp(0.3 * a), units := np.exp(0.3 * b + 0.1 * a), cost / units]
    return pd.DataFrame(np.transpose(columns)).round(3).add_prefix("v"), np.zeros(n, int), twist


def shapes(rng):
    """Groups that are not convex, or not apart from centre to centre."""
    kind, n = rng.choice(["rings", "moons", "spirals", "waves", "rays", "links"]), _between(rng, 300, 4000)
    k = 2 if kind in ("moons", "links") else rng.integers(2, 4)
    truth, t = rng.integers(k, size=n), rng.random(n)
    turn, blur = np.exp(2j * np.pi * t), rng.uniform(0.03, 0.12)
    place = {
        "rings": (0.6 + truth) * turn,
        "moons": np.exp(1j * np.pi * (t + truth)) + truth * (1 + 0.4j),
        "spirals": (0.7 + 3 * np.sqrt(t)) * np.exp(1j * (5 * np.sqrt(t) + 2 * np.pi * truth / k)),
        "waves": 6 * t + 1j * (np.sin(6 * t) + 1.3 * truth),
        "rays": (2 + 6 * t) * np.exp(1j * (0.3 + 0.4 * truth)),
        "links": turn.real + truth + 1j * turn.imag * (1 - truth),
    }[kind]
    values = np.c_[place.real, place.imag, turn.imag * truth][:, : 3 if kind == "links" else 2]
    return pd.DataFrame(values + rng.normal(0, blur, values.shape)).round(3).add_prefix("v"), truth, str(kind)


def patches(rng):
    """Two to thirty discs, bells and bars in two or three columns, of unequal size, each close to a neighbour."""
    k, d = _between(rng, 2, 30), rng.choice([2, 2, 2, 3])
    n, forms = _between(rng, max(40 * k, 120), 7000), rng.choice(["round", "round", "tilted", "flat", "disc"], 2)
    uneven, gap = rng.choice([0.0, 0.0, 0.5, 1.2]), rng.uniform(1.7, 3.2)
    shares, radii = np.exp(uneven * rng.normal(size=k)), np.exp(0.3 * uneven * rng.normal(size=k))
    centres = np.zeros((1, d))
    while (j := len(centres)) < k:
        way, beside = rng.normal(size=d), rng.integers(j)
        place = centres[beside] + way / np.linalg.norm(way) * gap * (radii[j] + radii[beside]) * rng.uniform(1, 1.6)
        if (np.linalg.norm(centres - place, axis=1) >= gap * (radii[j] + radii[:j])).all():
            centres = np.vstack([centres, place])
    truth = np.arange(k).repeat(np.maximum(n * shares / shares.sum(), 15).astype(int))
    values = centres[truth]
    for j in range(k):
        form, rows = rng.choice(forms), np.sum(truth == j)
        noise = _noise(rng, form, rows, d)
        if form == "disc":
            noise *= gap * 0.9 * rng.random((rows, 1)) ** (1 / d) / np.linalg.norm(noise, axis=1, keepdims=True)
        values[truth == j] += radii[j] * noise
    return pd.DataFrame(values).round(3).add_prefix("v"), truth, " ".join(forms)


def part_of(rng, frame, truth):
    """Two to five of a labelled table's classes, in some of its rows and most of its columns."""
    classes, sizes = np.unique(truth, return_counts=True)
    classes = rng.permutation(classes[sizes >= min(15, np.sort(sizes)[-2])])[: rng.integers(2, 6)]
    rows = rng.permutation(np.flatnonzero(np.isin(truth, classes)))
    rows = rows[: min(_between(rng, 80, 1200), int(0.9 * len(rows)))]
    columns = rng.permutation(frame.shape[1])[: np.clip(int(frame.shape[1] * rng.uniform(0.6, 1.1)), 4, 40)]
    return frame.iloc[rows, columns].reset_index(drop=True), np.asarray(truth)[rows]
