"""One query for each row of a table."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from beliefd.errors import InvalidQueryError
from beliefd.v1 import batch_pb2 as pb
from beliefd.v1 import evidence_pb2, rows_pb2
from beliefd_server.analysis.diagrams.following import find_asked
from beliefd_server.analysis.diagrams.strategy import solver_of
from beliefd_server.data.evidence import EvidenceColumns, EvidenceMatrix, binned_variables
from beliefd_server.data.matching import ColumnMatcher
from beliefd_server.data.selection import Selection
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.static import require_static
from beliefd_server.network.types import ANY_TYPE, DIAGRAM
from beliefd_server.registry import LoadedModel
from beliefd_server.resources.threads import in_parallel
from beliefd_server.rpc.batch.answers import answer_explanations, answer_posteriors
from beliefd_server.rpc.batch.diagrams import (
    answer_decided_explanations,
    answer_decided_posteriors,
    answer_options,
)
from beliefd_server.rpc.batch.tasks import split
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import (
    domains,
    find_targets,
    intervene,
    read_evidence,
    read_targets,
    version_of,
)
from beliefd_server.rpc.codecs.rows import read_blocks, report_blanked
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.streams import peek

_Response = TypeVar(
    "_Response", pb.PosteriorBatchResponse, pb.MpeBatchResponse, pb.SolveBatchResponse
)


class BatchServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["BatchService"]

    def posterior_batch(
        self, requests: Iterable[pb.PosteriorBatchRequest], call: Call
    ) -> Iterator[pb.PosteriorBatchResponse]:
        query, requests = peek(requests)
        model = self.resolve(query.model, call, ANY_TYPE)
        network = model.network
        answered = _find_answered(network, read_targets(query.targets))
        targets = [network.variables[each].name for each in answered] if query.targets else None
        (engine, effects), do = intervene(model, query.do, call.job), read_evidence(query.do)
        if network.is_diagram and query.conflict:
            raise InvalidQueryError(
                "a batch measures no conflict in a model with decisions or utilities; "
                "call explain_evidence for a row"
            )

        def answer(rows: EvidenceMatrix) -> pb.PosteriorBatchResponse:
            if network.is_diagram:
                return answer_decided_posteriors(model.engine, do, answered, call.job, rows)
            response = answer_posteriors(engine, effects, targets, query.conflict, call.job, rows)
            if engine is model.engine:
                call.traffic.rows(model.id, response, rows)
            return response

        yield from _answer_rows(
            model,
            (request.rows for request in requests),
            answer,
            call,
            answered=answered,
            excluded={*(answered if targets else ()), *_intervened(network, query.do)},
            lenient=query.blank_unknown,
            answer_bytes=8
            * (2 + sum(len(network.variables[each].states) or 2 for each in answered)),
        )

    def mpe_batch(
        self, requests: Iterable[pb.MpeBatchRequest], call: Call
    ) -> Iterator[pb.MpeBatchResponse]:
        query, requests = peek(requests)
        model = self.resolve(query.model, call, DIAGRAM)
        network = model.network
        answered = _find_answered(network, None)
        if network.is_diagram:
            do = read_evidence(query.do)
            answer = partial(answer_decided_explanations, model.engine, do, answered, call.job)
        else:
            most_states = max(len(variable.states) for variable in network.variables)
            answer = partial(
                answer_explanations, *intervene(model, query.do, call.job), most_states, call.job
            )
        yield from _answer_rows(
            model,
            (request.rows for request in requests),
            answer,
            call,
            answered=answered,
            excluded=_intervened(network, query.do),
            lenient=query.blank_unknown,
            answer_bytes=8 + 2 * len(network.variables),
        )

    def solve_batch(
        self, requests: Iterable[pb.SolveBatchRequest], call: Call
    ) -> Iterator[pb.SolveBatchResponse]:
        query, requests = peek(requests)
        model = self.resolve(query.model, call, DIAGRAM)
        engine, effects = intervene(model, query.do, call.job)
        solver = solver_of(engine)
        decisions = solver.diagram.decisions
        yield from _answer_rows(
            model,
            (request.rows for request in requests),
            partial(answer_options, solver, effects, call.job),
            call,
            answered=decisions,
            excluded=_intervened(model.network, query.do),
            lenient=query.blank_unknown,
            answer_bytes=8 * (2 + sum(solver.diagram.lengths[each] for each in decisions)),
        )


def _find_answered(network: Network, targets: list[str] | None) -> list[int]:
    return find_asked(network, targets) if network.is_diagram else find_targets(network, targets)


def _answer_rows(
    model: LoadedModel,
    pieces: Iterable[rows_pb2.Rows],
    answer: Callable[[EvidenceMatrix], _Response],
    call: Call,
    *,
    answered: list[int],
    excluded: set[int],
    lenient: bool,
    answer_bytes: int,
) -> Iterator[_Response]:
    """Answers each block in full before reading the next, so a caller may wait for its answers."""
    network = model.network
    require_static(network, ANY_TYPE)
    if network.is_diagram:  # a column of utilities is an outcome, never evidence
        excluded = excluded | {at for at, each in enumerate(network.variables) if not each.states}
    matcher = ColumnMatcher(network, excluded)
    news = pb.BatchProgress(model=version_of(model), variables=domains(network, answered))
    done = reported = 0

    def work(evidence: EvidenceColumns, rows: tuple[int, int]) -> tuple[_Response, EvidenceMatrix]:
        matrix = evidence.matrix(*rows)
        return answer(matrix), matrix

    names = [name for name, index in network.index.items() if index not in excluded]
    used = Selection(names, measured=binned_variables(network))
    for block in read_blocks(pieces, call.job, network, selection=used):
        matched = matcher.match(block.columns, more=block.more)
        evidence = EvidenceColumns(network, matched, call.job, lenient=lenient)
        if block.rows or block.columns:
            matcher.require_evidence("A named target's own column is never evidence")
        news.ignored.extend(matcher.ignored[reported:])
        reported = len(matcher.ignored)
        cores = call.job.memory.cores
        tasks = split(block.rows, len(evidence), answer_bytes, cores)
        for response, matrix in in_parallel(partial(work, evidence), tasks, cores):
            progress = response.progress
            progress.MergeFrom(news)
            news.Clear()
            progress.total_rows = block.rows if block.is_file else 0
            for error in progress.errors:
                error.rows[:] = [done + row for row in error.rows]
            report_blanked(progress, network, matrix.blanked, done)
            done += progress.rows
            yield response


def _intervened(network: Network, do: Iterable[evidence_pb2.Finding]) -> set[int]:
    return {find_variable(network, each.variable) for each in do if each.WhichOneof("value")}
