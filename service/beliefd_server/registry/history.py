"""A model's record and versions, and which version a reference means."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from beliefd.errors import ModelNotFoundError
from beliefd_server.network.names import suggest
from beliefd_server.network.quoting import quote
from beliefd_server.registry.record import Receipt, Record, Version
from beliefd_server.registry.references import Reference

_VERSIONS_SHOWN = 20
_PAGE_SIZE = 1_000
_DIGITS_SHOWN = 12


class History(ABC):
    """The record is read at once. Versions are looked up by index, as they are asked for."""

    record: Record

    @abstractmethod
    def versions(self, after: int, limit: int) -> list[Version]:
        """Those that follow a number, oldest first."""

    @abstractmethod
    def latest(self, limit: int) -> list[Version]:
        """Newest first."""

    @abstractmethod
    def holders(self, digest: str, limit: int) -> list[int]:
        """The numbers of the versions with this content, newest first."""

    @abstractmethod
    def receipt(self, key: str) -> Receipt | None: ...

    def __iter__(self) -> Iterator[Version]:
        after = 0
        while page := self.versions(after, _PAGE_SIZE):
            yield from page
            after = page[-1].version

    def version(self, number: int) -> Version | None:
        newest = self.record.newest
        if newest and newest.version == number:
            return newest
        return next((each for each in self.versions(number - 1, 1) if each.version == number), None)

    def select(self, reference: Reference) -> Version:
        record, (_, selector, digest) = self.record, reference
        if record.newest is None:
            raise ModelNotFoundError(f"there is no model {quote(record.id)}")
        if selector is None:
            return self._with_content(digest) if digest else record.newest
        version = self._numbered(
            self._labelled(selector) if isinstance(selector, str) else selector
        )
        if digest and version.digest != digest:
            raise ModelNotFoundError(
                f"version {version.version} of {quote(record.id)} has the digest "
                f"{_short(version.digest)}, not {_short(digest)}: this is another store, or it has "
                "lost writes and given the number again; register the content again"
            )
        return version

    def _numbered(self, number: int) -> Version:
        if version := self.version(number):
            return version
        record = self.record
        fate = "was deleted" if 0 < number <= record.last_number else "does not exist"
        kept = ", ".join(str(each.version) for each in reversed(self.latest(_VERSIONS_SHOWN)))
        which = "its" if record.count <= _VERSIONS_SHOWN else "its newest"
        raise ModelNotFoundError(
            f"version {number} of {quote(record.id)} {fate}; {which} versions are {kept}"
        )

    def _labelled(self, label: str) -> int:
        labels = self.record.labels
        if label in labels:
            return labels[label]
        known = suggest(label, labels, "its labels") if labels else "it has none"
        raise ModelNotFoundError(f"{quote(self.record.id)} has no label {quote(label)}; {known}")

    def _with_content(self, digest: str) -> Version:
        newest = self.record.newest
        if newest and newest.digest == digest:
            return newest
        if numbers := self.holders(digest, 1):
            return self._numbered(numbers[0])
        if digest in self.record.labels:  # format 1 allowed a label that reads as a digest
            return self._numbered(self.record.labels[digest])
        raise ModelNotFoundError(
            f"no version of {quote(self.record.id)} has the digest {_short(digest)}"
        )


class WholeHistory(History):
    """One that is all in memory, as a backup or a store in format 1 holds it."""

    def __init__(
        self,
        record: Record,
        versions: Iterable[Version] = (),
        receipts: Mapping[str, Receipt] | None = None,
    ) -> None:
        self.record = record
        self.receipts = receipts or {}
        self._versions = {each.version: each for each in sorted(versions)}

    def __iter__(self) -> Iterator[Version]:
        return iter(self._versions.values())

    def version(self, number: int) -> Version | None:
        return self._versions.get(number)

    def versions(self, after: int, limit: int) -> list[Version]:
        return list(islice((each for each in self if each.version > after), limit))

    def latest(self, limit: int) -> list[Version]:
        return list(islice(reversed(self._versions.values()), limit))

    def holders(self, digest: str, limit: int) -> list[int]:
        newest_first = reversed(self._versions.values())
        return list(islice((each.version for each in newest_first if each.digest == digest), limit))

    def receipt(self, key: str) -> Receipt | None:
        return self.receipts.get(key)


def _short(digest: str) -> str:
    return f"{digest[:_DIGITS_SHOWN]}..."
