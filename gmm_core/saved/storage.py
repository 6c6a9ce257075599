"""A model to and from versioned JSON. docs/model-format.md describes the file."""

import os
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

import msgspec

from gmm_core import __version__
from gmm_core.data.write.export import write_whole
from gmm_core.errors import InputError
from gmm_core.saved.records.base import recorded, to_json, validated
from gmm_core.saved.records.document import AnomaliesFile, SegmentsFile, saved_model
from gmm_core.saved.records.migrations import MIGRATIONS
from gmm_core.saved.scoring import SavedModel
from gmm_core.segments.model import SegmentModel

FORMAT = "gmm-model"
VERSION = 2
MAX_BYTES = 100 * 2**20
MAX_ITEMS = 6_000_000  # a parsed item takes some 30 times the bytes that it takes in the file
TOO_LARGE = f"A model file holds at most {MAX_BYTES // 2**20} MB and {MAX_ITEMS:,} values"


def model_json(saved: SavedModel) -> bytes:
    """The content of a model file."""
    if not isinstance(saved, SavedModel):
        raise InputError(f"Only a model from fit_segments or fit_anomalies can be saved, not a {type(saved).__name__}.")
    file = SegmentsFile if isinstance(saved.model, SegmentModel) else AnomaliesFile
    parts = recorded((saved.provenance, saved.baseline, saved.model))
    content = to_json(file(FORMAT, VERSION, __version__, *parts)) + b"\n"
    if _too_large(content):
        raise InputError(f"{TOO_LARGE}, and this model needs more. Fit it on fewer columns.")
    load_model(content)  # a file that would not open is not written
    return content


def save_model(saved: SavedModel, path: str | os.PathLike[str]) -> None:
    """Write a model file, whole or not at all."""
    write_whole(Path(path), model_json(saved))


def load_model(source: str | os.PathLike[str] | bytes) -> SavedModel:
    """Read a model from a path, or from a file's content. A damaged, foreign or newer file raises InputError."""
    document = _document(source if isinstance(source, bytes) else read_model(Path(source)))
    try:
        for version in range(document["version"], VERSION):
            document = MIGRATIONS[version](document)
    except (KeyError, TypeError) as error:
        raise InputError("The model file is damaged: its parts are wrong. Save the model again.") from error
    try:
        return saved_model(validated(document, SegmentsFile | AnomaliesFile))
    except (msgspec.ValidationError, ValueError) as error:
        raise InputError(f"The model file is damaged: {str(error).rstrip('.')}. Save the model again.") from error


def read_model(path: Path) -> bytes:
    """A model file's content, or enough of it to see that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the model '{path}': {error.strerror or error}.") from error


def _too_large(content: bytes) -> bool:
    return len(content) > MAX_BYTES or sum(map(content.count, b",[{")) > MAX_ITEMS


def _document(content: bytes) -> dict[str, Any]:
    if _too_large(content):
        raise InputError(f"This is not a saved model. {TOO_LARGE}, and this file has more.")
    foreign = "This is not a saved model. Use the .json file from 'Save the model' or from --model."
    try:
        document = msgspec.json.decode(content.removeprefix(BOM_UTF8))
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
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
