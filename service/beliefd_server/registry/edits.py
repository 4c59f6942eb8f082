"""The writes, each a pure function from a model's history to a change of it.

A store applies one atomically, so the rules are the same in every store.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

from beliefd.errors import ConflictError, InvalidQueryError
from beliefd_server import limits
from beliefd_server.network.quoting import listing, quote
from beliefd_server.registry.history import History, WholeHistory
from beliefd_server.registry.record import Receipt, Record, Version
from beliefd_server.registry.references import Reference

RECEIPT_SECONDS = 3_600
MAX_RECEIPTS = 1_000


@dataclass(frozen=True)
class Change:
    record: Record
    outcome: int
    """What the write answers."""
    added: Sequence[Version] = ()
    removed: Sequence[Version] = ()
    unused: Collection[str] = ()
    """The digests that no version has any more."""
    receipts: Mapping[str, Receipt] = field(default_factory=dict)
    """To keep, under the record's count of writes."""

    @property
    def last_forgotten_write(self) -> int:
        """Receipts up to this count of writes are dropped."""
        return self.record.writes - MAX_RECEIPTS


Edit = Callable[[History], Change]


class NoSuchModelError(Exception):
    """The record has no versions. Near matches take the whole store, so the caller finds them."""


def add_version(history: History, digest: str, label: str | None) -> Change:
    """The outcome is the number of the version that holds the content."""
    record, newest, added = history.record, history.record.newest, []
    if newest is None or newest.digest != digest:
        if record.count >= limits.MAX_VERSIONS:
            raise InvalidQueryError(
                f"{quote(record.id)} has {limits.MAX_VERSIONS:,} versions, the limit; "
                "delete old ones"
            )
        newest = Version(record.last_number + 1, digest, time.time())
        record = replace(record, newest=newest, count=record.count + 1, last_number=newest.version)
        added = [newest]
    if label:
        record = _with_label(record, label, newest.version)
    return Change(record, newest.version, added)


def move_label(history: History, label: str, number: int, expect: int | None) -> Change:
    """The outcome is where the label pointed. There, in `number` and in `expect`, 0 is nowhere."""
    record = _existing(history)
    previous = record.labels.get(label, 0)
    if number:
        history.select(Reference(record.id, number))
    if expect is not None and expect != previous:
        raise ConflictError(
            f"label {quote(label)} of {quote(record.id)} points to {_place(previous)}, "
            f"and was expected to point to {_place(expect)}"
        )
    return Change(_with_label(record, label, number), previous)


def delete(history: History, reference: Reference) -> Change:
    """Given a bare ID, delete every version and label. The outcome counts the versions."""
    record = _existing(history)
    if reference == Reference(record.id):
        versions = list(history)
        emptied = replace(record, newest=None, count=0, labels={})
        unused = {each.digest for each in versions}
        return Change(emptied, len(versions), removed=versions, unused=unused)
    doomed = history.select(reference)
    if labels := record.labels_of(doomed.version):
        raise ConflictError(
            f"version {doomed.version} of {quote(record.id)} is labelled {listing(labels)}; "
            "move or remove the label first"
        )
    newest = next((each for each in history.latest(2) if each != doomed), None)
    is_shared = len(history.holders(doomed.digest, 2)) > 1
    record = replace(record, newest=newest, count=record.count - 1)
    return Change(record, 1, removed=[doomed], unused=[] if is_shared else [doomed.digest])


def once(edit: Edit, request_id: str, *arguments: object) -> Edit:
    """An edit that takes effect once, however often a request with this ID and content comes."""
    if not request_id:
        return edit
    key = sha256(repr((request_id, arguments)).encode()).hexdigest()[:32]

    def edit_once(history: History) -> Change:
        now, receipt = time.time(), history.receipt(key)
        if receipt and now - receipt.timestamp < RECEIPT_SECONDS:
            return Change(history.record, receipt.outcome)
        change = edit(history)
        return replace(change, receipts={key: Receipt(change.outcome, now)})

    return edit_once


def revise(history: History, edit: Edit, uploaded: Collection[str]) -> Change:
    """An edit's change, under a new revision. `uploaded` has the digests of networks sent along.

    Even one that changes nothing is written: what it found may not be on disk yet.
    """
    change = edit(history)
    spare = set(uploaded) - {each.digest for each in change.added}
    unused = {*change.unused, *(digest for digest in spare if not history.holders(digest, 1))}
    if isinstance(history, WholeHistory):
        change = _out_of_format_1(history, change)
    return replace(change, record=change.record.revised(), unused=unused)


def _out_of_format_1(history: WholeHistory, change: Change) -> Change:
    """The change, and with it all that the old record held and the new one does not."""
    kept = set(history) - set(change.removed)
    receipts = {**history.receipts, **change.receipts}
    return replace(change, added=[*kept, *change.added], removed=(), receipts=receipts)


def _with_label(record: Record, label: str, number: int) -> Record:
    labels = {name: target for name, target in record.labels.items() if name != label}
    if number:
        labels[label] = number
    if len(labels) > max(limits.MAX_LABELS, len(record.labels)):
        raise InvalidQueryError(
            f"{quote(record.id)} has {limits.MAX_LABELS:,} labels, the limit; remove old ones"
        )
    return replace(record, labels=labels)


def _existing(history: History) -> Record:
    if history.record.newest is None:
        raise NoSuchModelError
    return history.record


def _place(number: int) -> str:
    return f"version {number}" if number else "no version"
