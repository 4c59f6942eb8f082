"""The registry: names to versions, versions to engines, and the writes that change them."""

import weakref
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, Self

from beliefd.errors import InvalidQueryError, ModelNotFoundError
from beliefd_server import limits
from beliefd_server.network import Network
from beliefd_server.network.names import suggest
from beliefd_server.network.quoting import quote
from beliefd_server.registry import edits
from beliefd_server.registry.cache.leases import Leases
from beliefd_server.registry.cache.models import DEFAULT_MODEL_MEMORY, LoadedModel, ModelCache
from beliefd_server.registry.cache.orders import Orders
from beliefd_server.registry.cache.upkeep import Upkeep
from beliefd_server.registry.content import decode_network, encode_network
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.record import Record, Version
from beliefd_server.registry.references import (
    check_destination,
    check_id,
    check_label,
    parse_reference,
)
from beliefd_server.registry.stores.circuit_breaker import CircuitBreaker
from beliefd_server.registry.stores.store import Contents, Store

DEFAULT_PAGE_SIZE = 100
_IDS_COMPARED = 5_000


class Page(NamedTuple):
    models: list[Record]
    next: str
    """The `after` of the next page; empty on the last."""


class _VersionGoneError(Exception):
    """A version was deleted between finding its name and fetching its network."""


class Registry:
    """One worker's view of a store, which it closes when it is closed itself.

    Once a write has returned, it is on disk and every worker sees it. A write repeated with its
    `request_id` has no further effect, and gives the same result.
    """

    def __init__(
        self,
        store: Store,
        *,
        model_memory: int = DEFAULT_MODEL_MEMORY,
        search_seconds: float = 0.0,
        observer: Observer | None = None,
    ) -> None:
        """`search_seconds` is the budget of each graph's background search for a better order."""
        observer = observer or Observer()
        self._breaker = CircuitBreaker(store, observer)
        self._leases = Leases(self._breaker, observer, is_shared=store.is_shared)
        orders = Orders(self._breaker, observer)
        self._models = ModelCache(model_memory, orders, observer)
        self._upkeep = Upkeep(self._models, orders, self._breaker, observer, search_seconds)
        # A registry dropped without closing must not leave threads that hold its models.
        weakref.finalize(self, self._upkeep.cancel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._upkeep.stop()
        self._breaker.close()

    def resolve(self, reference: str) -> LoadedModel:
        """The version that "alarm", "alarm@3" or "alarm@prod" names now."""
        while True:
            record, version = self.find(reference)
            number, digest, _ = version
            try:
                engine = self._models.get(digest) or self._models.load(
                    digest, partial(self._fetch, record.id, version)
                )
            except _VersionGoneError:
                self._leases.wait_out(record.id)
            else:
                return LoadedModel(record.id, number, digest, engine.network, engine, record)

    def find(self, reference: str) -> tuple[Record, Version]:
        """Like `resolve`, without loading the network."""
        model_id, selector = parse_reference(reference)
        record = self._leases.current(model_id)
        if not record.versions:
            raise self._not_found(model_id)
        try:
            return record, record.select(selector)
        except ModelNotFoundError:
            # What a worker remembers through an outage is no proof that a version is absent.
            record = self._leases.confirmed(model_id)
            return record, record.select(selector)

    def record(self, model_id: str) -> Record:
        """A model's versions and labels."""
        check_id(model_id)
        return self.find(model_id)[0]

    def list(self, after: str = "", limit: int = 0) -> Page:
        """The models whose IDs follow `after`. A limit of 0 means the default."""
        if limit < 0:
            raise InvalidQueryError(f"a page cannot hold {limit} models")
        limit = min(limit or DEFAULT_PAGE_SIZE, limits.MAX_PAGE_SIZE)
        with self._breaker.use("read") as store:
            ids = store.ids(after, limit + 1)
            records = [store.read(model_id) for model_id in ids[:limit]]
        following = ids[limit - 1] if len(ids) > limit else ""
        return Page([record for record in records if record.versions], following)

    def register(
        self, model_id: str, network: Network, *, label: str | None = None, request_id: str = ""
    ) -> LoadedModel:
        """Make the network the model's newest version, unless it already is, and label it."""
        self._check_registration(model_id, label)
        engine = self._models.load(network.digest, lambda: network)
        record, number = self._add(model_id, network, label, request_id)
        if record.revision == record.origin:  # the first write ever: no lease can have missed it
            self._leases.renew(model_id)
        else:
            self._leases.wait_out(model_id)
        return LoadedModel(model_id, number, network.digest, network, engine, record)

    def register_all(self, networks: Mapping[str, Network]) -> dict[str, int]:
        """Register several models at the cost of one wait, and leave their engines for later."""
        for model_id in networks:
            self._check_registration(model_id, None)
        numbers = {name: self._add(name, network)[1] for name, network in networks.items()}
        self._leases.wait_out(*networks)
        return numbers

    def set_label(
        self,
        model_id: str,
        label: str,
        version: int,
        *,
        expect: int | None = None,
        request_id: str = "",
    ) -> int:
        """Point a label at a version, and return the one it had. Throughout, 0 is no version."""
        check_id(model_id)
        check_label(label)
        edit = partial(edits.move_label, label=label, number=version, expect=expect)
        _, previous = self._write(model_id, edits.once(edit, request_id, label, version, expect))
        self._leases.wait_out(model_id)
        return previous

    def delete(self, reference: str, *, request_id: str = "") -> int:
        """Delete one unlabelled version, or given a bare ID all of them. Returns how many."""
        model_id, selector = parse_reference(reference)
        edit = partial(edits.delete, selector=selector)
        _, count = self._write(model_id, edits.once(edit, request_id, selector))
        self._leases.wait_out(model_id)
        return count

    def _check_registration(self, model_id: str, label: str | None) -> None:
        check_destination(model_id, label)
        self._breaker.check("write")

    def _add(
        self, model_id: str, network: Network, label: str | None = None, request_id: str = ""
    ) -> tuple[Record, int]:
        edit = partial(edits.add_version, digest=network.digest, label=label)
        contents = [(network.digest, encode_network(network))]
        return self._write(model_id, edits.once(edit, request_id, network.digest, label), contents)

    def _write(
        self, model_id: str, edit: edits.Edit, contents: Contents = ()
    ) -> tuple[Record, int]:
        try:
            with self._breaker.use("write") as store:
                return store.update(model_id, edit, contents)
        except edits.NoSuchModelError:
            raise self._not_found(model_id) from None

    def _fetch(self, model_id: str, version: Version) -> Network:
        with self._breaker.use("read") as store:
            content = store.content(model_id, version.digest)
            if content is None and store.read(model_id).versions.get(version.version) != version:
                raise _VersionGoneError
            return decode_network(content, model_id, version)

    def _not_found(self, model_id: str) -> ModelNotFoundError:
        with self._breaker.use("read") as store:
            ids = store.ids("", _IDS_COMPARED)
        known = suggest(model_id, ids, "the models") if ids else "none is registered"
        return ModelNotFoundError(f"there is no model {quote(model_id)}; {known}")
