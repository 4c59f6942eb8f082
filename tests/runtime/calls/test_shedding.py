"""Refusing before planning."""

from types import SimpleNamespace

import pytest

from beliefd.errors import OverloadedError
from beliefd_server.runtime.calls import shedding
from tests.runtime.helpers import request


def test_only_the_like_of_a_refused_query_is_shed_and_only_while_the_queue_is_long(monkeypatch):
    budget, clock, planned = SimpleNamespace(queued=16, slots=3), SimpleNamespace(now=0.0), []
    monkeypatch.setattr(shedding, "monotonic", lambda: clock.now)

    def refuse(message, _call):
        planned.append(message)
        raise OverloadedError

    shedder = shedding.Shedder(refuse, budget)

    def is_planned(message):
        planned.clear()
        with pytest.raises(OverloadedError):
            shedder.answer(message, None)
        return bool(planned)

    one_target = request("big", {"A": "a"})
    one_target.targets.append("C")
    assert is_planned(request("big", {"A": "a"}))
    assert not is_planned(request("big", {"B": "b"}))
    assert is_planned(request("small", {"A": "a"}))
    assert is_planned(one_target)

    clock.now += 2
    assert is_planned(request("big", {"B": "b"}))
    budget.queued = 8
    assert is_planned(request("big", {"B": "b"}))


def test_a_flood_of_one_shape_is_refused_unread_until_another_shape_comes(monkeypatch):
    budget, clock = SimpleNamespace(queued=16, slots=3), SimpleNamespace(now=0.0)
    monkeypatch.setattr(shedding, "monotonic", lambda: clock.now)

    def answer(message, _call):
        if message.model == "big":
            raise OverloadedError

    shedder = shedding.Shedder(answer, budget)

    def share_unread(per_second, cheap_every=0):
        """Of a second's calls, all of which find the queue full."""
        unread = 0
        for number in range(per_second):
            clock.now += 1 / per_second
            if cheap_every and number % cheap_every == 0:
                shedder.answer(request("small"), None)
            if shedder.refuses_unread(open_calls=19):
                unread += 1
            else:
                with pytest.raises(OverloadedError):
                    shedder.answer(request("big"), None)
        return unread / per_second

    assert share_unread(100) == 0
    assert share_unread(2_000) > 0
    assert share_unread(2_000) == 1
    assert not shedder.refuses_unread(open_calls=18)
    assert share_unread(2_000, cheap_every=400) == 0
    share_unread(2_000)
    assert share_unread(2_000) == 1
    clock.now += 2
    assert not shedder.refuses_unread(open_calls=19)
