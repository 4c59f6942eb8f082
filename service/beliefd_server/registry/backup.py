"""Backups: a zip file of every record and network, the same whichever store it comes from."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import sleep
from typing import NoReturn
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from beliefd.errors import ConflictError, InvalidQueryError
from beliefd_server.network.quoting import quote
from beliefd_server.registry.cache.leases import WRITE_WAIT_SECONDS
from beliefd_server.registry.content import decode_network
from beliefd_server.registry.documents import decode_history, encode_history
from beliefd_server.registry.edits import Change
from beliefd_server.registry.history import History, WholeHistory
from beliefd_server.registry.layout import FORMAT, UnusableStoreError, check_format
from beliefd_server.registry.record import Record
from beliefd_server.registry.references import check_id, check_label
from beliefd_server.registry.stores.store import Store

_FORMAT_MEMBER = "beliefd-format"
_COUNT_MEMBER = "models/count"
_MAX_MEMBER_BYTES = 2**31  # no protobuf message is larger
_PAGE_SIZE = 1_000
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, InvalidQueryError)


@dataclass
class Summary:
    """What a backup holds."""

    models: int = 0
    versions: int = 0
    labels: int = 0
    labels_left: list[str] = field(default_factory=list)
    """After a restore, as "alarm@prod": labels that the store had on another version, and kept."""

    def count(self, record: Record) -> None:
        self.models += bool(record.count)
        self.versions += record.count
        self.labels += len(record.labels)


def back_up(store: Store, path: Path) -> Summary:
    """Each model is saved as it was at one moment. The file appears whole, or not at all."""
    summary = Summary()
    ids = list(_every_id(store))
    if not ids and path.is_file() and path.stat().st_size:
        # More likely a wrong address or a wiped store, and then the old backup is all there is.
        raise UnusableStoreError(f"{store.name} has never held a model, so {path} is left as it is")
    with _replacing(path.resolve()) as archive:
        archive.writestr(_FORMAT_MEMBER, str(FORMAT))
        saved: set[str] = set()
        archive.writestr(_COUNT_MEMBER, str(len(ids)))
        for position, model_id in enumerate(ids):
            history = _save_networks(store, model_id, archive, saved)
            archive.writestr(_record_member(position), encode_history(history))
            summary.count(history.record)
    return summary


def restore(store: Store, path: Path) -> Summary:
    """Add what the backup holds, under the same numbers. Nothing in the store is changed or lost.

    The whole file is checked, and against the store, before the first write.
    """
    summary = Summary()
    with _opening(path) as archive:
        count = int(_read(archive, _COUNT_MEMBER))
        histories = [_checked_history(archive, _record_member(at)) for at in range(count)]
        for saved in histories:
            _merge(_snapshot(store, saved.record.id), saved)
        for saved in histories:
            record, digests = saved.record, {version.digest for version in saved}
            contents = ((digest, _read(archive, _network_member(digest))) for digest in digests)
            labels = store.update(record.id, partial(_merge, saved=saved), contents).record.labels
            summary.count(record)
            moved = [name for name, number in record.labels.items() if labels[name] != number]
            summary.labels_left += [f"{record.id}@{label}" for label in moved]
    sleep(WRITE_WAIT_SECONDS)
    return summary


def _merge(history: History, saved: History) -> Change:
    """The outcome counts the versions added."""
    present, digests = history.record, {version.version: version.digest for version in history}
    for number, digest, _ in saved:
        if number in digests:
            clashes = digests[number] != digest
        else:
            clashes = number <= present.last_number and present.origin != saved.record.origin
        if clashes:
            raise ConflictError(
                f"the store has given version {number} of {quote(present.id)} to other content "
                "than the backup's, and a number never changes its meaning; restore into an empty "
                "store"
            )
    added = [version for version in saved if version.version not in digests]
    merged = replace(
        present,
        newest=max(filter(None, [present.newest, *added]), default=None),
        count=present.count + len(added),
        labels={**saved.record.labels, **present.labels},
        last_number=max(present.last_number, saved.record.last_number),
        writes=max(present.writes, saved.record.writes),
        origin=present.origin or saved.record.origin,
    )
    return Change(merged, len(added), added)


def _every_id(store: Store) -> Iterator[str]:
    """Deleted models too: their numbers must stay used."""
    after = ""
    while page := store.ids(after, _PAGE_SIZE, with_deleted=True):
        yield from page
        after = page[-1]


def _snapshot(store: Store, model_id: str) -> WholeHistory:
    """A model's history as it was at one moment."""
    while True:
        history = store.read(model_id)
        record = history.record
        versions = [version for version in history if version.version <= record.last_number]
        # Versions never change, so later writes matter only if they deleted or restored one.
        if store.read(model_id).record.deleted == record.deleted:
            return WholeHistory(record, versions)


def _save_networks(store: Store, model_id: str, archive: ZipFile, saved: set[str]) -> WholeHistory:
    """Save a model's networks, and return a history that names no others."""
    history = _snapshot(store, model_id)
    for version in history:
        if version.digest in saved:
            continue
        content = store.content(model_id, version.digest)
        if content is None and store.revision(model_id) != history.record.revision:
            return _save_networks(store, model_id, archive, saved)  # deleted under our hands
        decode_network(content, model_id, version)
        archive.writestr(_network_member(version.digest), content or b"")
        saved.add(version.digest)
    return history


def _checked_history(archive: ZipFile, name: str) -> History:
    history = decode_history(_read(archive, name), name, _lacks_versions)
    record = history.record
    check_id(record.id)
    for label in record.labels:
        check_label(label)
    for version in {version.digest: version for version in history}.values():
        decode_network(_read(archive, _network_member(version.digest)), record.id, version)
    return history


def _lacks_versions(record: Record) -> NoReturn:
    raise BadZipFile(f"the record of {quote(record.id)} lists no versions")


def _record_member(position: int) -> str:
    return f"models/{position}.json"


def _network_member(digest: str) -> str:
    return f"networks/{digest}.binpb"


def _read(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _MAX_MEMBER_BYTES:
        raise BadZipFile(f"{name} is larger than any model")
    return archive.read(name)


@contextmanager
def _opening(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            check_format(int(_read(archive, _FORMAT_MEMBER)), str(path))
            yield archive
    except OSError as error:
        raise UnusableStoreError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE as error:
        raise UnusableStoreError(f"{path} is not a whole beliefd backup: {error}") from None


@contextmanager
def _replacing(path: Path) -> Iterator[ZipFile]:
    """A zip file that takes the path's place once it is complete and on disk."""
    try:
        if path.exists() and not _may_be_replaced(path):
            raise UnusableStoreError(f"{path} exists and is not a backup; choose another name")
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
            try:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
        _sync_folder(path.parent)
    except OSError as error:
        raise UnusableStoreError(f"cannot write {path}: {error.strerror}") from None


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.stat().st_size == 0:
        return True
    with suppress(BadZipFile), ZipFile(path) as archive:
        return _FORMAT_MEMBER in archive.namelist()
    return False


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
