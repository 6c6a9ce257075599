"""A whole model file."""

from gmm_core.saved.records.anomalies import AnomaliesRecord
from gmm_core.saved.records.base import Record, restored
from gmm_core.saved.records.baseline import BaselineRecord
from gmm_core.saved.records.provenance import ProvenanceRecord
from gmm_core.saved.records.segments import SegmentsRecord
from gmm_core.saved.scoring import SavedModel


class _File(Record, tag_field="kind"):
    format: str
    version: int
    written_by: str
    provenance: ProvenanceRecord | None
    baseline: BaselineRecord


class SegmentsFile(_File, tag="segments"):
    model: SegmentsRecord

    def __post_init__(self) -> None:
        self.baseline.check(self.model.recipe.restore(), len(self.model.names))


class AnomaliesFile(_File, tag="anomalies"):
    model: AnomaliesRecord

    def __post_init__(self) -> None:
        self.baseline.check(self.model.recipe.restore(), 2)


def saved_model(file: SegmentsFile | AnomaliesFile) -> SavedModel:
    return SavedModel(file.model.restore(), file.baseline.restore(), restored(file.provenance))
