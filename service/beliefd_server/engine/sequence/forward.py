"""The forward pass: filtering, and given the backward messages, smoothing and expected counts."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.planning.problem import COUNTED, TARGET
from beliefd_server.engine.sequence.backward import BackwardMessages
from beliefd_server.engine.sequence.loops import carry_forward
from beliefd_server.engine.sequence.markov import HiddenMarkov, in_turns
from beliefd_server.engine.sequence.planning import PassKind, known_throughout, strides_of
from beliefd_server.engine.sequence.schedule import Schedule
from beliefd_server.engine.sequence.steps import Belief, Steps
from beliefd_server.engine.sequence.sweep import BLANK, TARGET_PLACE, Answers
from beliefd_server.jit.arrays import Floats, Integers, Records
from beliefd_server.resources.job import Job

_BLOCK_ENTRIES = 2**17


class Posteriors(NamedTuple):
    """Of consecutive steps."""

    probabilities: Floats
    """(steps, the targets' states)"""
    log_evidence: Floats
    """ln P(step | earlier steps)."""


class ForwardPass:
    """Carries beliefs through the steps, once. Impossible evidence raises `ZeroTotalError`."""

    def __init__(
        self,
        model: Model,
        steps: Steps,
        targets: Sequence[int],
        job: Job,
        belief: Belief | None = None,
        counted: Sequence[int] = (),
    ) -> None:
        self._model, self._steps, self._job = model, steps, job
        interface = model.interface
        self._before = belief = belief or Belief.at_start(len(interface.variables))
        known = known_throughout(model, steps, belief.known)
        self._is_open = (known == BLANK).any(axis=0)
        carried, is_known = interface.variables[self._is_open], ~self._is_open
        if len(steps.owners) and is_known.any():
            seen = interface.variables[is_known], interface.previous[is_known]
            steps = steps.with_previous(*seen, known[:, is_known])
        roles = model.roles()
        roles[list(targets)] = TARGET
        roles[carried] = 0  # their posterior is read off the belief
        roles[list(counted)] |= COUNTED
        self._schedule = Schedule(model, steps, PassKind.FORWARD, roles, known[0], job)
        self._markov = HiddenMarkov.of(
            model, steps, self._schedule.sweep, [*targets, *counted], job
        )
        self.nbytes = 8 * len(known) * self._schedule.sweep.sent
        """Of the beliefs."""
        with job.hold(self.nbytes) if len(known) > 1 else nullcontext():
            self._tables = belief.knowing(known, interface.lengths).tables
        self._targets = self._place(np.array(targets, np.int64), carried)
        self._width = int(self._targets["length"].sum())
        self._block = _BLOCK_ENTRIES // (self._width + 1) + 1
        self.done = 0
        """The steps that the belief has been through."""
        self.counts = np.zeros((2, len(model.tables.values) if counted else 0))
        """Laid out like the tables: for the later steps, and for the first ones."""

    def filter(self) -> Iterator[Posteriors]:
        all_ones = np.ones((1, self._tables.shape[1]))
        while self.done < len(self._steps):
            yield self._advance(min(self._block, len(self._steps) - self.done), all_ones)

    def log_evidence(self) -> float:
        return sum((float(block.log_evidence.sum()) for block in self.filter()), 0.0)

    def smooth(self) -> Iterator[Posteriors]:
        betas = BackwardMessages(self._model, self._steps, self._model.roles(), self._job)
        for _, block in betas.blocks(self._block):
            yield self._advance(len(block), block)

    @property
    def belief(self) -> Belief:
        """After the steps that are done."""
        interface, seen = self._model.interface, self._before.known.copy()
        last = np.full(len(seen), self.done - 1)
        if len(self._steps.owners):
            last[:] = -1
            np.maximum.at(last, self._steps.owners[: self.done], np.arange(self.done))
        seen[last >= 0] = self._steps.codes_of(interface.variables, last[last >= 0])
        carried = Belief(np.where(self._is_open, BLANK, seen), self._tables)
        return carried.knowing(seen, interface.lengths)

    def _advance(self, count: int, betas: Floats) -> Posteriors:
        begin, log_totals = self.done, np.empty(count)
        probabilities = np.empty((count, self._width))
        scratch = np.empty(self._tables.shape[1] + self._model.graph.state_start[-1])

        def parts(start: int, stop: int) -> tuple[Floats, Answers]:
            totals, found, weights = (
                log_totals[start:stop],
                probabilities[start:stop],
                self._steps.weights,
            )
            answers = Answers(totals, self._targets, found, self.counts, weights, scratch)
            return betas[min(start, len(betas) - 1) :], answers

        def quick(done: int) -> int:
            assert self._markov
            taken = self._markov.forward(self.done, self._tables[0], *parts(done, count))
            self.done += taken
            return taken

        def general(done: int, stretch: int) -> None:
            with self._schedule.runs(self.done, stretch) as runs:
                for sweep, space, start, stop in runs:
                    inputs = self._tables, self._steps.owners, *parts(done + start, done + stop)
                    self.done += carry_forward(sweep, space, self.done, *inputs)
                    if self.done < begin + done + stop:
                        break
            if self.done < begin + done + stretch:
                raise ZeroTotalError

        in_turns(count, quick if self._markov else None, general)
        own = slice(begin, self.done)
        log_totals[(self._steps.codes[:, own] == BLANK).all(axis=0)] = 0.0  # whatever the rounding
        log_totals += self._steps.log_scales[own]
        return Posteriors(probabilities, log_totals)

    def _place(self, targets: Integers, carried: Integers) -> Records:
        graph = self._model.graph
        strides = np.zeros(len(graph.cardinality), np.int64)
        strides[carried] = strides_of(graph.cardinality[carried])
        places = np.zeros(len(targets), TARGET_PLACE)
        places["variable"], places["length"] = targets, graph.cardinality[targets]
        places["stride"], places["first_likelihood"] = strides[targets], graph.state_start[targets]
        return places
