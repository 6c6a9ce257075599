"""A project to and from one file. docs/project-format.md describes it."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import msgspec

from gmm_core import __version__
from gmm_core.data.options import MAX_BYTES
from gmm_core.errors import InputError
from gmm_core.project import Project
from gmm_core.project.files import Upload
from gmm_core.project.plan import Plan

FORMAT, VERSION, SUFFIX = "gmm-project", 1, ".gmmproject"
CHOICES, DATA, EARLIER = "project.json", "data", "earlier"
MAX_CHOICES_BYTES = 20 * 2**20
_FIRST_NAME = 30  # where a ZIP file has the name of its first member


@dataclass(frozen=True)
class _Header:
    format: str
    version: int


@dataclass(frozen=True)
class _Record(_Header):
    written_by: str
    file_name: str
    file_digest: str
    plan: Plan
    other_sheets: tuple[Plan, ...]
    earlier_name: str | None = None


def is_project(content: bytes, name: str) -> bool:
    return name.lower().endswith(SUFFIX) or (content[:2] == b"PK" and content.startswith(CHOICES.encode(), _FIRST_NAME))


def project_bytes(project: Project) -> bytes:
    """The content of a project file. The same project gives the same bytes."""
    file = project.file
    assert isinstance(file, Upload)
    earlier = project.earlier
    assert earlier is None or isinstance(earlier, Upload)
    choices = msgspec.json.encode(
        _Record(
            FORMAT,
            VERSION,
            __version__,
            file.name,
            file.digest,
            project.plan,
            project.other_sheets,
            earlier.name if earlier else None,
        )
    )
    if len(choices) > MAX_CHOICES_BYTES:
        raise InputError(f"A project's choices can take {MAX_CHOICES_BYTES >> 20} MB, and these need more.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        members = {CHOICES: choices, DATA: file.content} | ({EARLIER: earlier.content} if earlier else {})
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def load_project(content: bytes) -> Project:
    """The project in a file's content. A damaged, foreign, newer or oversized one raises InputError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            record = _record(_member(archive, CHOICES, MAX_CHOICES_BYTES))
            file = Upload.of(_member(archive, DATA, MAX_BYTES), record.file_name)
            name = record.earlier_name
            earlier = None if name is None else Upload.of(_member(archive, EARLIER, MAX_BYTES), name)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError("This is not a whole project file. Use the one from 'Save project'.") from error
    if file.digest != record.file_digest:
        raise InputError("The project file is damaged: its data is not what was saved.")
    return Project(file, record.plan, record.other_sheets, earlier)


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    info = archive.getinfo(name)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
        raise zipfile.BadZipFile
    if info.file_size > limit:
        raise InputError(f"The project's '{name}' has {info.file_size >> 20:,} MB, and the limit is {limit >> 20} MB.")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _record(content: bytes) -> _Record:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format == FORMAT and header.version > VERSION:
            raise InputError(
                f"The project file is newer than this program: it has format version {header.version}, and gmm "
                f"{__version__} reads up to version {VERSION}. Update the program."
            )
        if header != _Header(FORMAT, VERSION):
            raise msgspec.ValidationError("it has no known format and version")
        record = msgspec.json.decode(content, type=_Record)
        _check_known(msgspec.json.decode(content), msgspec.to_builtins(record))
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"The project file is damaged: {error}.") from error
    for plan in (record.plan, *record.other_sheets):
        plan.search.check()
        if max(plan.search.seed, plan.options.header_line or 0) >= 2**53:  # more than a browser's numbers hold
            raise InputError("The project file is damaged: a seed or a line number is too large.")
    return record


def _check_known(given: Any, known: Any) -> None:
    """Refuse a choice that would be passed over in silence, as one from a later release would."""
    if isinstance(given, dict):
        for name, value in given.items():
            if name not in known:
                raise InputError(
                    f"The project has a choice, '{name}', that gmm {__version__} lacks. Update the program."
                )
            _check_known(value, known[name])
    elif isinstance(given, list):
        for pair in zip(given, known, strict=True):
            _check_known(*pair)
