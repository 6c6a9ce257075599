"""A model to and from versioned JSON. docs/model-format.md describes the file."""

import json
import os
from pathlib import Path

from gmm_core import __version__
from gmm_core.anomalies.model import AnomalyModel
from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.write.export import write_whole
from gmm_core.errors import InputError
from gmm_core.saved.encoding import are_shares, decoded, encoded
from gmm_core.saved.scoring import Baseline, SavedModel
from gmm_core.segments.model import SegmentModel

FORMAT = "gmm-model"
VERSION = 1
KINDS = {"segments": SegmentModel, "anomalies": AnomalyModel}
MAX_BYTES = 100 * 2**20
MAX_ITEMS = 6_000_000  # a parsed item takes some 30 times the bytes that it takes in the file
TOO_LARGE = f"A model file holds at most {MAX_BYTES // 2**20} MB and {MAX_ITEMS:,} values"


def model_json(saved: SavedModel) -> bytes:
    """The content of a model file."""
    if not isinstance(saved, SavedModel):
        raise InputError(f"Only a model from fit_segments or fit_anomalies can be saved, not a {type(saved).__name__}.")
    kind = next(name for name, model in KINDS.items() if isinstance(saved.model, model))
    document = {"format": FORMAT, "version": VERSION, "kind": kind, "written_by": __version__, **encoded(saved)}
    content = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode() + b"\n"
    if _too_large(content):
        raise InputError(f"{TOO_LARGE}, and this model needs more. Fit it on fewer columns.")
    return content


def save_model(saved: SavedModel, path: str | os.PathLike[str]) -> None:
    """Write a model file, whole or not at all."""
    write_whole(Path(path), model_json(saved))


def load_model(source: str | os.PathLike[str] | bytes) -> SavedModel:
    """Read a model from a path, or from a file's content. A damaged, foreign or newer file raises InputError."""
    document = _document(source if isinstance(source, bytes) else _read(Path(source)))
    try:
        _need(
            document.keys() == {"format", "version", "kind", "written_by", "model", "baseline"}, "its parts are wrong"
        )
        _need(document["kind"] in list(KINDS), f"its kind should be one of {', '.join(KINDS)}")
        model = decoded(KINDS[document["kind"]], document["model"], "model")
        saved = SavedModel(model, decoded(Baseline, document["baseline"], "baseline"))
        _check(saved)
    except (ValueError, OverflowError) as error:
        raise InputError(f"The model file is damaged: {str(error).rstrip('.')}. Save the model again.") from error
    return saved


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the model '{path}': {error.strerror or error}.") from error


def _too_large(content: bytes) -> bool:
    return len(content) > MAX_BYTES or sum(map(content.count, b",[{")) > MAX_ITEMS


def _document(content: bytes) -> dict:
    if _too_large(content):
        raise InputError(f"This is not a saved model. {TOO_LARGE}, and this file has more.")
    foreign = "This is not a saved model. Use the .json file from 'Save the model' or from --model."
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        ours = FORMAT.encode() in content[:200]
        raise InputError(
            "The model file is damaged: it is cut short or is no longer JSON." if ours else foreign
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(foreign)
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError("The model file is damaged: it has no valid version.")
    if version > VERSION:
        raise InputError(
            f"The model file is newer than this program: it has format version {version}, and gmm {__version__} "
            f"reads up to version {VERSION}. Update the program."
        )
    return document


def _check(saved: SavedModel) -> None:
    model = saved.model
    _check_recipe(model.recipe)
    if isinstance(model, SegmentModel):
        groups, columns = model.mixture.k, (len(model.recipe.measures), model.recipe.levels)
        _need((model.mixture.d, model.mixture.levels) == columns, "the mixture does not match the columns")
        _need(len(model.names) == len(model.colours) == groups, "each segment needs one name and one colour")
        _need(len(set(model.names)) == groups and all(model.names), "the segments' names should all differ")
        _need(min(model.colours) >= 0, "a colour is negative")
    else:
        groups = 2
        _need(model.ensemble.levels == model.recipe.levels, "the mixtures do not match the categories")
        model.check()
    _check_baseline(saved.baseline, model.recipe, groups)


def _check_recipe(recipe: Recipe) -> None:
    _need(0 < len(recipe.features) == len(set(recipe.features)), "it needs one or more columns, each named once")
    for m in recipe.measures:
        _need(
            m.scale > 0 and m.step >= 0 and (m.shift is None or m.shift > 0), f"the scale of '{m.name}' is not positive"
        )
    for c in recipe.categories:
        _need(c.levels, f"'{c.name}' has no levels")


def _check_baseline(baseline: Baseline, recipe: Recipe, groups: int) -> None:
    _need(baseline.rows > 0 and are_shares(baseline.shares, groups), "the fitted shares are wrong")
    _need(len(baseline.columns) == len(recipe.features), "the baseline does not match the columns")
    levels = [None] * len(recipe.measures) + [len(c.levels) for c in recipe.categories]
    for name, size, column in zip(recipe.features, levels, baseline.columns, strict=True):
        edges = column.edges
        kind_fits = (edges.size >= 2 and column.mean is not None) if size is None else not edges.size
        sound = edges.ndim == 1 and kind_fits and (edges[1:] >= edges[:-1]).all()
        _need(sound and are_shares(column.shares, (size or edges.size) + 2), f"the baseline of '{name}' is wrong")


def _need(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
