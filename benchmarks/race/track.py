"""Gives each contender its turn, under the caps, and checks the peers' answers."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from benchmarks.harness import Sandbox
from benchmarks.harness.sandbox import CAPS
from benchmarks.harness.timing import Clock
from benchmarks.peers.plain import Job, PlainNetwork, PlainQuery
from benchmarks.race import lane
from benchmarks.race.contenders import ENGINE, PEERS, Contender
from benchmarks.race.results import TOLERANCE, Result, Run, largest_difference

_IMPORT_SECONDS = 300  # the engine compiles its kernels on first use


@dataclass(frozen=True)
class Rules:
    seconds: float = 2.0
    """A contender starts no further query after this long."""
    setup_seconds: float = 24.0
    """To prepare for one job. Building the model, which all jobs share, gets a third as long."""
    entrants: Sequence[str] = ()
    """The libraries or contenders that take part; all do if it is empty."""
    clock: Clock = time.perf_counter
    ours: Contender = ENGINE

    def admits(self, contender: Contender) -> bool:
        return not self.entrants or bool({contender.library, contender.name} & {*self.entrants})


@dataclass(frozen=True)
class Heat:
    name: str
    """The network's, as `workload.load` knows it."""
    network: PlainNetwork
    job: Job
    queries: Sequence[PlainQuery]


class Track:
    """Holds a process for each library. Heats on one network and job share their set-up."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._sandboxes = {each.library: Sandbox(each.python) for each in (ENGINE, *PEERS)}
        self._failed_steps: dict[tuple[object, ...], str] = {}
        self._last_name = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for sandbox in self._sandboxes.values():
            sandbox.close()

    def run(self, heat: Heat) -> Result:
        if heat.name != self._last_name:
            self._last_name = heat.name
            self._sandboxes[ENGINE.library].close()  # so that its peak memory is this network's
        rules = self._rules
        ours = self.turn(rules.ours, heat, heat.queries) if rules.admits(rules.ours) else None
        checkable = heat.queries[: len(ours.answers)] if ours and ours.counts else heat.queries
        result = Result(ours)
        for peer in PEERS:
            if heat.job in peer.jobs and self._rules.admits(peer):
                run = self.turn(peer, heat, checkable, leader=result.best_peer())
                difference = largest_difference(heat.network, heat.job, run, ours) if ours else 0
                if difference > TOLERANCE[heat.job]:
                    run.failure, run.is_faulty = f"differs by {difference:.2g}", True
                result.peers.append(run)
        return result

    def turn(
        self,
        contender: Contender,
        heat: Heat,
        queries: Sequence[PlainQuery],
        leader: Run | None = None,
    ) -> Run:
        if failure := self._prepare(contender, heat):
            return Run(contender, failure=failure)
        rules = self._rules
        # With a peer to beat, there is no need to wait long for one that cannot beat it.
        hopeless_after = 2 * sum(leader.seconds) if leader else math.inf
        overrun = min(3 * rules.seconds, 0.5 + 2 * max(leader.seconds) if leader else math.inf)
        arguments = (contender, heat.job, queries, rules.clock, rules.seconds, hopeless_after)
        sandbox = self._sandboxes[contender.library]
        outcome = sandbox.run(lane.answer, *arguments, seconds=rules.seconds + overrun)
        answered = [pair for group in outcome.values for pair in group]
        return Run(
            contender,
            seconds=[seconds for seconds, _ in answered],
            answers=[answer for _, answer in answered],
            failure=outcome.failure,
            is_faulty=outcome.failure not in (None, *CAPS),
            peak_bytes=outcome.peak_bytes,
        )

    def _prepare(self, contender: Contender, heat: Heat) -> str | None:
        """Why the contender cannot start, if it cannot. A step that failed is not tried again."""
        library, name, job = contender.library, heat.name, heat.job
        is_ours = library == ENGINE.library
        cap = _IMPORT_SECONDS if is_ours else self._rules.setup_seconds
        source = name if is_ours else heat.network
        steps = {
            (library,): (lane.load, (), _IMPORT_SECONDS),
            (library, name): (lane.build, (name, source), cap / 3),
            (contender, name, job): (lane.set_up, (name, heat.network, job), cap),
        }
        for key, (task, arguments, seconds) in steps.items():
            if key not in self._failed_steps:
                outcome = self._sandboxes[library].run(task, contender, *arguments, seconds=seconds)
                if not outcome.failure:
                    continue
                self._failed_steps[key] = f"set-up: {outcome.failure}"
            return self._failed_steps[key]
        return None
