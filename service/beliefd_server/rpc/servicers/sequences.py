"""Dynamic models over time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from beliefd.encoding.arrays import pack_doubles
from beliefd.errors import InvalidQueryError
from beliefd.v1 import sequences_pb2 as pb
from beliefd_server import limits
from beliefd_server.engine.sequence.forward import Posteriors
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.static import require_dynamic
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import check_limit
from beliefd_server.rpc.progress import stream_progress
from beliefd_server.rpc.sequences.call import SequenceCall
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.streams import peek
from beliefd_server.temporal.filtering import Checkpoint, Filter
from beliefd_server.temporal.queries import BestPath, sample, smooth
from beliefd_server.temporal.tokens import Issuer, read_token, write_token

_TOKEN_PIECE = 2**20

_Query = pb.FilterRequest | pb.SmoothRequest | pb.MostLikelyPathRequest | pb.SampleSequencesRequest


class SequenceServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["SequenceService"]
    admin_methods = ("LearnSequences",)

    def filter(
        self, requests: Iterable[pb.FilterRequest], call: Call
    ) -> Iterator[pb.FilterResponse]:
        query, requests = peek(requests)
        sequence = self._open(query, query.targets, call)
        token, requests = _gather_token(requests, call)
        issuer = Issuer(sequence.loaded.id, sequence.loaded.version, sequence.loaded.digest)
        lengths, has_keys = sequence.model.interface.lengths, query.reading.HasField("by")
        if token:
            start = read_token(token, issuer, lengths, has_keys=has_keys)
        else:
            start = Checkpoint.at_start(len(lengths), has_keys=has_keys)
        tracker = Filter(sequence.engine, sequence.answered, start, call.job)
        respond = partial(pb.FilterResponse, first_step=0 if has_keys else int(start.steps[0]))
        for steps, timeline in sequence.read_pieces((each.rows for each in requests), tracker):
            for block in tracker.advance(steps, timeline):
                yield respond(**sequence.posteriors(block))
        token, total = write_token(tracker.checkpoint, issuer), tracker.checkpoint.log_evidence
        size = _TOKEN_PIECE if has_keys else len(token)
        for at in range(0, len(token), size):
            yield respond(
                progress=sequence.progress(0), log_evidence=total, resume=token[at : at + size]
            )

    def smooth(
        self, requests: Iterable[pb.SmoothRequest], call: Call
    ) -> Iterator[pb.SmoothResponse]:
        query, requests = peek(requests)
        sequence = self._open(query, query.targets, call)
        steps, timeline = sequence.read_whole(request.rows for request in requests)
        blocks, log_evidence = (
            smooth(sequence.engine, steps, sequence.answered, call.job, timeline),
            0.0,
        )
        for block in map(Posteriors._make, sequence.in_row_order(blocks)):
            log_evidence += float(block.log_evidence.sum())
            yield pb.SmoothResponse(**sequence.posteriors(block))
        yield pb.SmoothResponse(progress=sequence.progress(0), log_evidence=log_evidence)

    def most_likely_path(
        self, requests: Iterable[pb.MostLikelyPathRequest], call: Call
    ) -> Iterator[pb.MostLikelyPathResponse]:
        query, requests = peek(requests)
        sequence = self._open(query, query.over, call, only_states=True)
        steps, timeline = sequence.read_whole(request.rows for request in requests)
        path = BestPath(sequence.engine, steps, sequence.answered, call.job, timeline)
        for (states,) in sequence.in_row_order(zip(path)):
            yield pb.MostLikelyPathResponse(**sequence.states(states))
        yield pb.MostLikelyPathResponse(
            progress=sequence.progress(0), log_joint=path.log_joint, log_evidence=path.log_evidence
        )

    def sample_sequences(
        self, requests: Iterable[pb.SampleSequencesRequest], call: Call
    ) -> Iterator[pb.SampleSequencesResponse]:
        query, requests = peek(requests)
        sequence = self._open(query, (), call)
        if query.reading.HasField("by") or query.reading.blank_unknown:
            raise InvalidQueryError("the evidence for draws is one sequence, of known values")
        steps, _ = sequence.read_whole(request.rows for request in requests)
        sequence.total_rows = query.count * len(steps)
        check_limit("steps to draw", sequence.total_rows, limits.MAX_ROWS)
        if not sequence.total_rows:
            raise InvalidQueryError("ask for at least one sequence, of at least one step")
        seed = query.seed if query.HasField("seed") else None
        for states, values in sample(sequence.engine, steps, query.count, seed, call.job):
            yield pb.SampleSequencesResponse(**sequence.states(states), values=pack_doubles(values))

    def learn_sequences(
        self, requests: Iterable[pb.LearnSequencesRequest], call: Call
    ) -> Iterator[pb.LearnSequencesResponse]:
        from beliefd_server.learning.dataset.domains import remembering_blanks
        from beliefd_server.rpc.codecs.learning import read_fitting, read_reading
        from beliefd_server.rpc.sequences.training import read_sequences
        from beliefd_server.rpc.servicers.learning import register_fit
        from beliefd_server.temporal.baum_welch import Template, learn

        query, requests = peek(requests)
        self.registry.check_registration(query.destination.id, query.destination.label)
        network = self.resolve(query.like, call, CONTINUOUS).network
        require_dynamic(network, CONTINUOUS)
        fixed = {find_variable(network, name) for name in query.fixed}
        restarts = query.restarts if query.HasField("restarts") else None
        fitting = read_fitting(query.estimation, restarts)
        pieces = (request.rows for request in requests)
        reading = read_reading(query.reading)
        data = read_sequences(pieces, query.tables, query.by or None, reading, network, call.job)
        network = Network(remembering_blanks(each, reading.blanks) for each in network.variables)
        work = partial(learn, Template(network, fixed, query.keep_zeros), data, fitting, call.job)
        fit = yield from stream_progress(work, pb.LearnSequencesResponse, call.job)
        message = register_fit(self.registry, query.destination, fit, call)
        yield pb.LearnSequencesResponse(fit=message)

    def _open(
        self, query: _Query, names: Sequence[str], call: Call, *, only_states: bool = False
    ) -> SequenceCall:
        loaded = self.resolve(query.model, call, CONTINUOUS)
        return SequenceCall(
            loaded, query.do, names, query.reading, call.job, only_states=only_states
        )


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
