"""At which step evidence becomes impossible, and by which findings."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, QueryTooLargeError
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.queries.impossible_evidence import clash_in_words
from beliefd_server.engine.sequence.forward import ForwardPass
from beliefd_server.engine.sequence.steps import Belief, Steps
from beliefd_server.engine.sequence.sweep import BLANK
from beliefd_server.resources.job import Job
from beliefd_server.temporal.reading import Timeline

_SECONDS = 0.5


@contextmanager
def naming_conflicts(
    model: Model,
    steps: Steps,
    job: Job,
    timeline: Timeline | None = None,
    belief: Belief | None = None,
) -> Iterator[None]:
    """Turns the engine's bare finding into an error that names the first impossible step."""
    try:
        yield
    except ZeroTotalError:
        timeline = timeline or Timeline.single(len(steps))
        run = ForwardPass(model, steps, (), job, belief)
        if _gets_through(run):
            raise
        step = _without_innocents(model, steps.take(np.array([run.done])), run.belief, job)
        raise _describe(model, step, timeline.name(run.done)) from None


def _gets_through(run: ForwardPass) -> bool:
    try:
        run.log_evidence()
    except ZeroTotalError:
        return False
    return True


def _without_innocents(model: Model, step: Steps, belief: Belief, job: Job) -> Steps:
    """Blanks one finding after another, whenever the step stays impossible without it."""
    deadline = time.thread_time() + _SECONDS
    for line in np.flatnonzero(step.codes != BLANK):
        fewer = replace(step, codes=step.codes.copy())
        fewer.codes[line] = BLANK
        try:
            if not _gets_through(ForwardPass(model, fewer, (), job, belief)):
                step = fewer
        except QueryTooLargeError:
            pass  # the finding stays a suspect
        if time.thread_time() > deadline:
            break
    return step


def _describe(model: Model, step: Steps, place: str) -> ImpossibleEvidenceError:
    pairs = zip(step.variables.tolist(), step.codes[:, 0].tolist(), strict=True)
    findings = [(model.network.variables[index], code) for index, code in pairs if code != BLANK]
    after = "" if step.starts[0] else " after the earlier steps"
    return ImpossibleEvidenceError(
        f"the evidence has probability zero at {place}: {clash_in_words(findings)}{after}",
        [variable.name for variable, _ in findings],
    )
