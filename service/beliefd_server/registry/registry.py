"""The registry: names to versions, versions to engines, and the writes that change them."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple, Self

from beliefd.errors import (
    AccessDeniedError,
    InvalidQueryError,
    ModelNotFoundError,
    UnavailableError,
)
from beliefd_server import limits
from beliefd_server.network import Network
from beliefd_server.network.names import suggest
from beliefd_server.network.quoting import quote
from beliefd_server.registry import edits
from beliefd_server.registry.cache.leases import Found, Leases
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
    check_new_label,
    parse_reference,
)
from beliefd_server.registry.scope import Scope
from beliefd_server.registry.stores.circuit_breaker import CircuitBreaker
from beliefd_server.registry.stores.store import Contents, Store
from beliefd_server.resources.job import MemoryBudget

DEFAULT_PAGE_SIZE = 100
_IDS_LISTED = 20
_NEIGHBOURS = 6
_MISFITS_TRIED = 3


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
        budget: MemoryBudget | None = None,
    ) -> None:
        """`search_seconds` is the budget of each graph's background search for a better order."""
        observer = observer or Observer()
        self._scope: Scope | None = None
        self._breaker = CircuitBreaker(store, observer)
        self._leases = Leases(self._breaker, observer, is_shared=store.is_shared)
        orders = Orders(self._breaker, observer)
        self._models = ModelCache(model_memory, orders, observer, budget or MemoryBudget())
        self._upkeep = Upkeep(self._models, orders, self._breaker, observer, search_seconds)
        # A registry dropped without closing must not leave threads that hold its models.
        weakref.finalize(self, self._upkeep.cancel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def cache_room(self) -> int:
        """The bytes of the models' budget that no model is using."""
        return self._models.room

    def close(self) -> None:
        self._upkeep.stop()
        self._breaker.close()

    def within(self, scope: Scope) -> Self:
        """The same registry as a team sees it. Of other models it never even asks the store."""
        view = copy(self)
        view._scope = scope
        return view

    def resolve(self, reference: str) -> LoadedModel:
        """The version that "alarm", "alarm@3", "alarm@prod" or "alarm@DIGEST" names now."""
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

    def find(self, reference: str) -> Found:
        """Like `resolve`, without loading the network."""
        parsed = parse_reference(reference)
        if self._scope is None or parsed.id in self._scope:
            try:
                return self._leases.find(parsed)
            except edits.NoSuchModelError:
                pass
        raise self._not_found(parsed.id)

    def record(self, model_id: str) -> Record:
        """A model's labels and newest version."""
        check_id(model_id)
        return self.find(model_id)[0]

    def versions(self, model_id: str, after: int, limit: int) -> Sequence[Version]:
        """Those that follow a number, oldest first."""
        self.record(model_id)
        with self._breaker.use("read") as store:
            return store.read(model_id).versions(after, limit)

    def list(self, after: str = "", limit: int = 0) -> Page:
        """The models whose IDs follow `after`. A limit of 0 means the default."""
        if limit < 0:
            raise InvalidQueryError(f"a page cannot hold {limit} models")
        limit = min(limit or DEFAULT_PAGE_SIZE, limits.MAX_PAGE_SIZE)
        ids = self._ids(after, limit + 1)
        with self._breaker.use("read") as store:
            records = [store.read(model_id).record for model_id in ids[:limit]]
        following = ids[limit - 1] if len(ids) > limit else ""
        return Page([record for record in records if record.newest], following)

    def preload(self) -> int:
        """Load the labelled versions while they fit in memory. Returns how many did.

        One that cannot be read is reported to the observer, and must not keep a worker down.
        """
        loaded = misfits = 0
        for reference in self._labelled():
            with suppress(ModelNotFoundError, UnavailableError, _VersionGoneError):
                record, version = self.find(reference)
                fetch = partial(self._fetch, record.id, version)
                self._models.load(version.digest, fetch, evict=False)
                if self._models.get(version.digest):
                    loaded += 1
                elif (misfits := misfits + 1) == _MISFITS_TRIED:
                    break
        return loaded

    def register(
        self, model_id: str, network: Network, *, label: str | None = None, request_id: str = ""
    ) -> LoadedModel:
        """Make the network the model's newest version, unless it already is, and label it."""
        self.check_registration(model_id, label)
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
            self.check_registration(model_id, None)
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
        (check_new_label if version else check_label)(label)
        edit = partial(edits.move_label, label=label, number=version, expect=expect)
        _, previous = self._write(model_id, edits.once(edit, request_id, label, version, expect))
        self._leases.wait_out(model_id)
        return previous

    def delete(self, reference: str, *, request_id: str = "") -> int:
        """Delete one unlabelled version, or given a bare ID all of them. Returns how many."""
        parsed = parse_reference(reference)
        edit = partial(edits.delete, reference=parsed)
        which = parsed.digest or parsed.selector
        _, count = self._write(parsed.id, edits.once(edit, request_id, which))
        self._leases.wait_out(parsed.id)
        return count

    def check_registration(self, model_id: str, label: str | None) -> None:
        """Refuse now what `register` would, before the work of reading or learning a network."""
        check_destination(model_id, label)
        if self._scope is not None and model_id not in self._scope:
            raise AccessDeniedError(f"{quote(model_id)} is not among the models of this token")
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
        if self._scope is None or model_id in self._scope:
            with suppress(edits.NoSuchModelError), self._breaker.use("write") as store:
                change = store.update(model_id, edit, contents)
                return change.record, change.outcome
        raise self._not_found(model_id)

    def _fetch(self, model_id: str, version: Version) -> Network:
        with self._breaker.use("read") as store:
            content = store.content(model_id, version.digest)
            if content is None and store.read(model_id).version(version.version) != version:
                raise _VersionGoneError
            return decode_network(content, model_id, version)

    def _ids(self, after: str, limit: int) -> Sequence[str]:
        with self._breaker.use("read") as store:
            return self._scope.ids(store, after, limit) if self._scope else store.ids(after, limit)

    def _labelled(self) -> Iterator[str]:
        """A reference to each version that has a label."""
        after = ""
        with suppress(UnavailableError):
            while ids := self._ids(after, limits.MAX_PAGE_SIZE):
                for model_id in ids:
                    with suppress(ModelNotFoundError, UnavailableError):
                        numbers = sorted(set(self.record(model_id).labels.values()), reverse=True)
                        yield from (f"{model_id}@{number}" for number in numbers)
                after = ids[-1]

    def _not_found(self, model_id: str) -> ModelNotFoundError:
        """Among many models, near matches are sought only where the ID would stand in order."""
        ids = self._ids("", _IDS_LISTED + 1)
        if len(ids) <= _IDS_LISTED:
            known = suggest(model_id, ids, "the models") if ids else "none is registered"
        else:
            starts = {model_id[:1], model_id[: len(model_id) // 2], model_id[:-2]}
            nearby = {each for start in starts for each in self._ids(start, _NEIGHBOURS)}
            near = " or ".join(map(quote, get_close_matches(model_id, sorted(nearby))))
            known = f"did you mean {near}?" if near else "`beliefd models` lists them"
        return ModelNotFoundError(f"there is no model {quote(model_id)}; {known}")
