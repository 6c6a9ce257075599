"""Which of a sweep's fits to show as segments."""

from dataclasses import dataclass

from gmm_core.engine.sweep import Candidate, Sweep


@dataclass(frozen=True)
class Advice:
    candidate: Candidate
    by_k: dict[int, Candidate]
    objections: dict[Candidate, str]


def recommend(sweep: Sweep) -> Advice:
    sound = sweep.sound
    small = {c: "small" for c, fit in sound.items() if fit.mixture.weights.min() < 0.03}
    ranked = sorted(sound, key=lambda c: (c in small, sound[c].icl))
    return Advice(ranked[0], {c.k: c for c in reversed(ranked)}, small)
