"""Dynamic models over time."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from beliefd.errors import InvalidQueryError
from beliefd.v1 import sequences_pb2 as pb
from beliefd_server import limits
from beliefd_server.network.names import find_variable
from beliefd_server.network.static import require_dynamic
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import check_limit
from beliefd_server.rpc.progress import stream_progress
from beliefd_server.rpc.sequences.call import SequenceCall
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.streams import peek
from beliefd_server.temporal.filtering import Filter
from beliefd_server.temporal.queries import BestPath, sample, smooth
from beliefd_server.temporal.tokens import Issuer, read_token, write_token


class SequenceServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["SequenceService"]
    admin_methods = ("LearnSequences",)

    def filter(
        self, requests: Iterable[pb.FilterRequest], call: Call
    ) -> Iterator[pb.FilterResponse]:
        query, requests = peek(requests)
        sequence = SequenceCall(self.resolve(query.model, call), query.do, query.targets, call.job)
        token, requests = _gather_token(requests, call)
        issuer = Issuer(sequence.loaded.id, sequence.loaded.version, sequence.loaded.digest)
        start = read_token(token, issuer, sequence.model.interface.lengths) if token else None
        tracker = Filter(sequence.engine, sequence.answered, start, call.job)
        respond = partial(pb.FilterResponse, first_step=tracker.checkpoint.steps)
        for columns, rows in sequence.read_pieces(request.rows for request in requests):
            for block in tracker.advance(columns, rows):
                yield respond(**sequence.posteriors(block))
        yield respond(
            progress=sequence.progress(0),
            log_evidence=tracker.checkpoint.log_evidence,
            resume=write_token(tracker.checkpoint, issuer),
        )

    def smooth(
        self, requests: Iterable[pb.SmoothRequest], call: Call
    ) -> Iterator[pb.SmoothResponse]:
        query, requests = peek(requests)
        sequence = SequenceCall(self.resolve(query.model, call), query.do, query.targets, call.job)
        steps, log_evidence = sequence.read_whole(request.rows for request in requests), 0.0
        for block in smooth(sequence.engine, steps, sequence.answered, call.job):
            log_evidence += float(block.log_evidence.sum())
            yield pb.SmoothResponse(**sequence.posteriors(block))
        yield pb.SmoothResponse(progress=sequence.progress(0), log_evidence=log_evidence)

    def most_likely_path(
        self, requests: Iterable[pb.MostLikelyPathRequest], call: Call
    ) -> Iterator[pb.MostLikelyPathResponse]:
        query, requests = peek(requests)
        sequence = SequenceCall(self.resolve(query.model, call), query.do, query.over, call.job)
        steps = sequence.read_whole(request.rows for request in requests)
        path = BestPath(sequence.engine, steps, sequence.answered, call.job)
        for states in path:
            yield pb.MostLikelyPathResponse(**sequence.states(states))
        yield pb.MostLikelyPathResponse(
            progress=sequence.progress(0), log_joint=path.log_joint, log_evidence=path.log_evidence
        )

    def sample_sequences(
        self, requests: Iterable[pb.SampleSequencesRequest], call: Call
    ) -> Iterator[pb.SampleSequencesResponse]:
        query, requests = peek(requests)
        sequence = SequenceCall(self.resolve(query.model, call), query.do, (), call.job)
        steps = sequence.read_whole(request.rows for request in requests)
        sequence.total_rows = query.count * len(steps)
        check_limit("steps to draw", sequence.total_rows, limits.MAX_ROWS)
        if not sequence.total_rows:
            raise InvalidQueryError("ask for at least one sequence, of at least one step")
        seed = query.seed if query.HasField("seed") else None
        for states in sample(sequence.engine, steps, query.count, seed, call.job):
            yield pb.SampleSequencesResponse(**sequence.states(states))

    def learn_sequences(
        self, requests: Iterable[pb.LearnSequencesRequest], call: Call
    ) -> Iterator[pb.LearnSequencesResponse]:
        from beliefd_server.rpc.codecs.learning import read_fitting
        from beliefd_server.rpc.sequences.training import read_sequences
        from beliefd_server.rpc.servicers.learning import register_fit
        from beliefd_server.temporal.baum_welch import Template, learn

        query, requests = peek(requests)
        self.registry.check_registration(query.destination.id, query.destination.label)
        network = self.resolve(query.like, call).network
        require_dynamic(network)
        fixed = {find_variable(network, name) for name in query.fixed}
        restarts = query.restarts if query.HasField("restarts") else None
        fitting = read_fitting(query.estimation, restarts)
        pieces = (request.rows for request in requests)
        data, warnings = read_sequences(pieces, query.tables, query.by, network, call.job)
        work = partial(learn, Template(network, fixed, query.keep_zeros), data, fitting, call.job)
        fit = yield from stream_progress(work, pb.LearnSequencesResponse, call.job)
        message = register_fit(self.registry, query.destination, fit, call)
        message.registration.notes.extend(warnings)
        yield pb.LearnSequencesResponse(fit=message)


def _gather_token(
    requests: Iterator[pb.FilterRequest], call: Call
) -> tuple[str, Iterator[pb.FilterRequest]]:
    """The token's pieces joined, and the requests from the first with rows on."""
    pieces, length = [], 0
    for request in requests:
        pieces.append(request.resume)
        length += len(request.resume)
        check_limit("characters in the resume token", length, call.job.memory.limit // 4)
        if request.HasField("rows") or not request.resume:
            break
    return "".join(pieces), chain([request], requests)
