"""How servicers report what callers ask of each model, for dashboards that show drift."""

from collections.abc import Mapping

from beliefd.v1 import batch_pb2
from beliefd_server.data.evidence import EvidenceMatrix


class Traffic:
    """Ignores everything; a server's metrics override it. Any thread may call."""

    def reached(self, model_id: str, version: int) -> None:
        """A call is to be answered by this version."""

    def case(self, model_id: str, log_evidence: float, evidence: Mapping[str, object]) -> None:
        """One case was answered, with no intervention."""

    def rows(
        self, model_id: str, response: batch_pb2.PosteriorBatchResponse, rows: EvidenceMatrix
    ) -> None:
        """Likewise some rows of a batch."""


UNCOUNTED = Traffic()
