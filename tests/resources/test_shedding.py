"""Refusing a query before it is planned, or even read."""

from contextlib import suppress
from types import SimpleNamespace

import pytest

from beliefd.errors import OverloadedError
from beliefd_server.resources import shedding

FULL = 20


@pytest.fixture
def offer(monkeypatch):
    """Sends a second's queries to a worker whose queue is full of heavy ones."""
    clock = SimpleNamespace(now=1.0)
    monkeypatch.setattr(shedding, "monotonic", lambda: clock.now)
    shedder = shedding.Shedder(SimpleNamespace(crowding=lambda shape: float(shape == "heavy")))

    def fate(source, shape, open_calls):
        reached = "unread"
        with suppress(OverloadedError):
            shedder.check_unread(source, open_calls)
            reached = "unplanned"
            shedder.check_unplanned(source, shape, open_calls + 1)
            reached = "planned"
        return reached

    def send(count, shape="heavy", source="flooder", open_calls=FULL, seconds=1.0):
        fates = set()
        for _ in range(count):
            clock.now += seconds / count
            fates.add(fate(source, shape, open_calls))
        return fates

    return send


def test_a_few_excess_queries_are_read_so_that_only_their_like_is_refused(offer):
    assert offer(200) == {"unplanned"}
    assert offer(1, "cheap", seconds=0) == {"planned"}


def test_a_flood_is_refused_unread_while_other_sources_go_on(offer):
    assert offer(2_000) == {"unplanned", "unread"}
    assert offer(1, "cheap", source="other", seconds=0) == {"planned"}
    assert offer(2_000) == {"unread"}
    assert offer(1, seconds=2) == {"unplanned"}


def test_a_source_that_also_sends_cheap_queries_is_read_again(offer):
    offer(2_000)
    assert offer(1, "cheap", open_calls=FULL - 1, seconds=0) == {"planned"}
    assert offer(1_000, seconds=0.5) == {"unplanned"}
