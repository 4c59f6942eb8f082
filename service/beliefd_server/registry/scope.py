"""The models that a team may know of. To that team, the others do not exist."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from beliefd_server.registry.stores.store import Store

_IDS_AT_ONCE = 100


class Scope:
    """IDs, in which `*` stands for any characters."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = frozenset(patterns)
        self._match = re.compile("|".join(map(_as_regex, self._patterns))).fullmatch
        self._prefixes = _outermost(
            each.partition("*")[0] for each in self._patterns if "*" in each
        )
        self._names = [each for each in self._patterns if not each.startswith(self._prefixes)]

    def __contains__(self, model_id: str) -> bool:
        return self._match(model_id) is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scope) and self._patterns == other._patterns

    def __hash__(self) -> int:
        return hash(self._patterns)

    def ids(self, store: Store, after: str, limit: int) -> list[str]:
        """As `Store.ids`. Only ranges of the scope's own are read, so others' IDs cost no time."""
        found = [each for each in {*self._names, *self._prefixes} if each > after and each in self]
        found = [each for each in found if store.read(each).record.newest]
        for prefix in self._prefixes:
            found += islice(filter(self._match, _ids_under(store, prefix, after)), limit)
        return sorted(found)[:limit]


def _ids_under(store: Store, prefix: str, after: str) -> Iterator[str]:
    """The IDs that go on from a prefix."""
    after = max(after, prefix)
    while page := store.ids(after, _IDS_AT_ONCE, prefix=prefix):
        yield from page
        after = page[-1]


def _outermost(prefixes: Iterable[str]) -> tuple[str, ...]:
    """Without those that another one covers."""
    kept: tuple[str, ...] = ()
    for prefix in sorted(prefixes):
        if not prefix.startswith(kept):
            kept += (prefix,)
    return kept


def _as_regex(pattern: str) -> str:
    """Each inner part takes its first place for good, so that no ID makes matching slow."""
    first, *others = map(re.escape, pattern.split("*"))
    inner = "".join(f"(?>.*?{part})" for part in others[:-1])
    return f"{first}{inner}.*{others[-1]}" if others else first
