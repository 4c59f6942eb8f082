"""Records as JSON: alone in a store, and with every version in a backup or in format 1."""

import json
from collections.abc import Callable
from typing import Any

from beliefd_server.network.quoting import quote
from beliefd_server.registry.history import History, WholeHistory
from beliefd_server.registry.layout import FORMAT, UnusableStoreError, check_format
from beliefd_server.registry.record import Receipt, Record, Version


def encode_record(record: Record) -> bytes:
    return _encode(vars(record))


def encode_history(history: WholeHistory) -> bytes:
    return _encode(vars(history.record) | {"versions": list(history)})


def decode_history(data: bytes, name: str, indexed: Callable[[Record], History]) -> History:
    """`indexed` finds the versions of a record that is alone. `name` is for errors."""
    try:
        document = json.loads(data)
        check_format(document["format"], f"the record of {quote(name)}")
        if "versions" in document:
            return _whole(document)
        newest = document["newest"] and _version(*document["newest"])
        record = _record(document, newest, int(document["count"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UnusableStoreError(f"the stored record of {quote(name)} is damaged") from None
    return indexed(record)


def _encode(document: dict[str, Any]) -> bytes:
    return json.dumps(document | {"format": FORMAT}, separators=(",", ":")).encode()


def _whole(document: dict[str, Any]) -> WholeHistory:
    versions = [_version(*each) for each in document["versions"]]
    record = _record(document, max(versions, default=None), len(versions))
    if not {each.version for each in versions}.issuperset(record.labels.values()):
        raise LookupError("a label points to no version")
    receipts = {key: Receipt(*each) for key, each in document.get("receipts", {}).items()}
    return WholeHistory(record, versions, receipts)


def _record(document: dict[str, Any], newest: Version | None, count: int) -> Record:
    return Record(
        id=str(document["id"]),
        newest=newest,
        count=count,
        labels={label: int(number) for label, number in document["labels"].items()},
        last_number=max(int(document["last_number"]), newest.version if newest else 0),
        writes=int(document.get("writes", 0)),
        revision=str(document["revision"]),
        origin=str(document["origin"]),
        lineage=tuple(map(str, document.get("lineage", ()))),
    )


def _version(number: Any, digest: Any, timestamp: Any) -> Version:
    return Version(int(number), str(digest), float(timestamp))
