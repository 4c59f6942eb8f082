"""The client's pictures, drawn on the server for callers such as the explorer."""

from collections.abc import Sequence
from typing import Self

from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.errors import InvalidQueryError
from beliefd.results.graph import Description, Independence
from beliefd.results.posterior import Posterior
from beliefd.v1 import graph_pb2, inference_pb2
from beliefd.v1 import pictures_pb2 as pb
from beliefd_server import limits
from beliefd_server.network.types import ANY_TYPE
from beliefd_server.registry import LoadedModel, Registry
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import read_evidence, version_of
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.servicers.graph import GraphServicer
from beliefd_server.rpc.servicers.inference import InferenceServicer


class PictureServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["PictureService"]

    def draw(self, request: pb.DrawRequest, call: Call) -> pb.DrawResponse:
        from beliefd.display.picture import DEPTH, Limits, draw

        if len(request.between) not in (0, 2):
            raise InvalidQueryError(f"`between` takes two variables, not {len(request.between)}")
        handle = _Handle(self.registry, self.resolve(request.model, call, ANY_TYPE), call)
        picture = draw(
            handle,
            read_evidence(request.evidence),
            do=read_evidence(request.do),
            between=(request.between[0], request.between[1]) if request.between else None,
            around=request.around[:],
            depth=request.depth if request.HasField("depth") else DEPTH,
            bars=not request.no_bars,
            positions=not request.no_positions,
            policy=True,
            limits=Limits(limits.MAX_DRAWN, limits.MAX_ARC_SPANS, limits.MAX_NEIGHBOURS),
        )
        return pb.DrawResponse(model=handle.version, svg=picture.svg, variables=picture.variables)


class _Handle:
    """What drawing asks of a model, answered within the one call, and so within its budgets."""

    def __init__(self, registry: Registry, model: LoadedModel, call: Call) -> None:
        self.reference = f"{model.id}@{model.version}"
        self.version = version_of(model)
        self._exact = f"{self.reference}:{model.digest}"
        self._graph, self._inference = GraphServicer(registry), InferenceServicer(registry)
        self._call = call

    def pinned(self) -> Self:
        return self

    def describe(self) -> Description:
        request = graph_pb2.DescribeRequest(model=self._exact)
        return Description(self._graph.describe(request, self._call))

    def posterior(self, targets: list[str], evidence: Evidence, do: Evidence) -> Posterior:
        request = inference_pb2.PosteriorRequest(model=self._exact, targets=targets)
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        response = self._inference.posterior(request, self._call)
        self.version = response.model
        return Posterior.from_message(response, targets)

    def independence(
        self, first: Sequence[str], second: Sequence[str], given: Sequence[str]
    ) -> Independence:
        request = graph_pb2.IndependenceRequest(
            model=self._exact, first=first, second=second, given=given
        )
        return Independence(self._graph.independence(request, self._call))
