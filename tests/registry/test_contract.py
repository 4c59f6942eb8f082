"""What the registry promises, whichever store is under it."""

from datetime import UTC, datetime

import numpy as np
import pytest

from beliefd.errors import ConflictError, InvalidQueryError, ModelNotFoundError
from beliefd_server import limits
from beliefd_server.registry import edits
from tests.registry.helpers import coin, eventually, numbers, wide


@pytest.fixture
def three_versions(registry):
    for heads in (0.1, 0.2, 0.3):
        registry.register("coin", coin(heads))


def test_other_content_makes_the_next_version(registry):
    given = [registry.register("coin", coin(heads)).version for heads in (0.1, 0.1, 0.2, 0.1)]
    assert given == [1, 1, 2, 3]


def test_a_version_has_its_digest_and_time(registry):
    before = datetime.now(UTC)
    registry.register("coin", coin())
    _, version = registry.find("coin@1")
    assert version.digest == coin().digest
    assert before <= version.created <= datetime.now(UTC)


@pytest.mark.usefixtures("three_versions")
def test_references_name_the_newest_a_number_or_a_label(registry):
    registry.set_label("coin", "prod", 2)
    for reference, heads in {"coin": 0.3, "coin@1": 0.1, "coin@prod": 0.2}.items():
        assert registry.resolve(reference).network.digest == coin(heads).digest


@pytest.mark.usefixtures("three_versions")
def test_no_number_is_given_twice(registry):
    assert registry.delete("coin@3") == 1
    assert registry.resolve("coin").version == 2
    assert registry.register("coin", coin(0.3)).version == 4
    assert registry.delete("coin") == 3
    assert registry.register("coin", coin(0.1)).version == 5


@pytest.mark.usefixtures("three_versions")
def test_a_label_moves_only_from_where_it_is_expected(registry):
    assert registry.set_label("coin", "prod", 1, expect=0) == 0
    assert registry.set_label("coin", "prod", 2, expect=1) == 1
    for stale in (0, 1):
        with pytest.raises(ConflictError, match="points to version 2"):
            registry.set_label("coin", "prod", 3, expect=stale)
    assert registry.set_label("coin", "prod", 0) == 2
    assert registry.record("coin").labels == {}


def test_registering_can_label_at_once(registry):
    registry.register("coin", coin(), label="prod")
    registry.register("coin", coin(), label="stable")
    assert registry.record("coin").labels_of(1) == ["prod", "stable"]


@pytest.mark.usefixtures("three_versions")
def test_a_labelled_version_goes_only_with_its_whole_model(registry):
    registry.set_label("coin", "prod", 2)
    for reference in ("coin@2", "coin@prod"):
        with pytest.raises(ConflictError, match="version 2 of 'coin' is labelled 'prod'"):
            registry.delete(reference)
    registry.delete("coin")
    registry.register("coin", coin())
    assert registry.record("coin").labels == {}


@pytest.mark.usefixtures("three_versions")
def test_what_is_not_found_is_named_with_what_there_is(registry):
    registry.delete("coin@1")
    registry.set_label("coin", "prod", 2)
    messages = {
        "con": "no model 'con'; the models are 'coin'",
        "coin@1": "version 1 of 'coin' was deleted; its versions are 2, 3",
        "coin@0": "version 0 of 'coin' does not exist",
        "coin@prd": "no label 'prd'; its labels are 'prod'",
    }
    for reference, message in messages.items():
        for action in (registry.resolve, registry.delete):
            with pytest.raises(ModelNotFoundError, match=message):
                action(reference)
    with pytest.raises(ModelNotFoundError, match="version 9"):
        registry.set_label("coin", "prod", 9)
    with pytest.raises(ModelNotFoundError, match="no model 'con'"):
        registry.set_label("con", "prod", 1)


def test_among_many_models_the_nearest_is_suggested(registry):
    registry.register_all({f"model-{n}": coin() for n in range(30)} | {"weather": coin()})
    with pytest.raises(ModelNotFoundError, match="did you mean 'weather'"):
        registry.resolve("waether")


def test_pages_hold_every_model_once_in_order(registry):
    ids = ["b", "a", "B", "a b", "a:1", "[x]", "*", "é", "模型", "a.b", "(a", "+"]
    registry.register_all(dict.fromkeys([*ids, "gone"], coin()))
    registry.delete("gone")
    pages = [registry.list(limit=4)]
    while pages[-1].next:
        pages.append(registry.list(pages[-1].next, limit=4))
    assert [len(page.models) for page in pages] == [4, 4, 4]
    assert [model.id for page in pages for model in page.models] == sorted(ids)


def test_a_retried_write_has_no_second_effect(registry):
    def writes():
        return [
            registry.register("coin", coin(0.1), request_id="a").version,
            registry.register("coin", coin(0.2), request_id="b").version,
            registry.set_label("coin", "prod", 2, expect=0, request_id="c"),
            registry.delete("coin@1", request_id="d"),
            registry.delete("coin", request_id="e"),
            registry.register("coin", coin(0.3), request_id="f").version,
        ]

    assert writes() == writes() == [1, 2, 0, 1, 1, 3]
    assert numbers(registry, "coin") == [3]


def test_a_request_id_reused_for_other_content_is_another_request(registry):
    registry.register("coin", coin(0.1), request_id="same")
    assert registry.register("coin", coin(0.2), request_id="same").version == 2


def test_only_recent_receipts_are_kept(registry, monkeypatch):
    monkeypatch.setattr(edits, "MAX_RECEIPTS", 2)
    writes = {"a": coin(0.1), "b": coin(0.2), "c": coin(0.3)}
    given = [registry.register("coin", writes[each], request_id=each).version for each in "abcba"]
    assert given == [1, 2, 3, 2, 4]


def test_a_digest_names_the_newest_version_with_that_content(registry):
    for heads in (0.1, 0.2, 0.1, 0.3):
        registry.register("coin", coin(heads))
    reference = f"coin@{coin(0.1).digest}"
    assert registry.resolve(reference).version == 3
    assert registry.resolve(f"coin@1:{coin(0.1).digest}").version == 1
    with pytest.raises(ModelNotFoundError, match="version 2 of 'coin' has the digest"):
        registry.resolve(f"coin@2:{coin(0.1).digest}")
    registry.delete(reference)
    assert registry.resolve(reference).version == 1
    registry.delete(reference)
    with pytest.raises(ModelNotFoundError, match="no version of 'coin' has the digest"):
        registry.resolve(reference)
    assert numbers(registry, "coin") == [2, 4]
    with pytest.raises(InvalidQueryError, match="read as a digest"):
        registry.set_label("coin", "a" * 64, 2)


def test_a_network_is_stored_while_a_version_needs_it(registry, store):
    for heads in (0.1, 0.2, 0.1):
        registry.register("coin", coin(heads), request_id=str(heads))
        registry.register("coin", coin(heads))
    registry.register("other", coin(0.1))
    digest = coin(0.1).digest
    registry.delete("coin@1")
    assert store.content("coin", digest)
    registry.delete("coin@3")
    registry.register("coin", coin(0.1), request_id="0.1")
    assert store.content("coin", digest) is None
    assert store.content("other", digest)


def test_a_network_of_many_chunks_comes_back_whole(registry):
    network = wide(18)
    registry.register_all({"wide": network})
    loaded = registry.resolve("wide").network
    assert loaded is not network
    tables = [each.variables[-1].distribution.probabilities for each in (network, loaded)]
    assert np.array_equal(*tables)


def test_versions_and_labels_are_limited(registry, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VERSIONS", 1)
    monkeypatch.setattr(limits, "MAX_LABELS", 1)
    registry.register("coin", coin(0.1), label="prod")
    with pytest.raises(InvalidQueryError, match="delete old ones"):
        registry.register("coin", coin(0.2))
    with pytest.raises(InvalidQueryError, match="remove old ones"):
        registry.set_label("coin", "next", 1)
    assert registry.register("coin", coin(0.1), label="prod").version == 1


def test_the_cheaper_order_is_kept(store):
    for order, cost in [(b"fair", 2e7), (b"good one", 1e7 + 0.5), (b"bad", 1e300)]:
        store.save_order("key", order, cost, 60)
    assert store.load_order("key") == b"good one"
    store.save_order("key", b"as good", 1e7 + 0.5, 60)
    assert store.load_order("key") == b"as good"


def test_orders_and_claims_expire(store):
    store.save_order("key", b"order", 1.0, 0.01)
    assert store.claim("task", 0.01)
    eventually(lambda: store.load_order("key") is None)
    eventually(lambda: store.claim("task", 60))
    assert not store.claim("task", 60)
    store.release("task")
    assert store.claim("task", 60)
