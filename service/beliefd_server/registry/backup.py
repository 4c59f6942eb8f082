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
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from beliefd.errors import ConflictError, InvalidQueryError
from beliefd_server.network.quoting import quote
from beliefd_server.registry.cache.leases import WRITE_WAIT_SECONDS
from beliefd_server.registry.content import decode_network
from beliefd_server.registry.layout import FORMAT, UnusableStoreError, check_format
from beliefd_server.registry.record import Record, decode_record, encode_record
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
        self.models += bool(record.versions)
        self.versions += len(record.versions)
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
            record = _save_networks(store, model_id, archive, saved)
            archive.writestr(_record_member(position), encode_record(replace(record, receipts={})))
            summary.count(record)
    return summary


def restore(store: Store, path: Path) -> Summary:
    """Add what the backup holds, under the same numbers. Nothing in the store is changed or lost.

    The whole file is checked, and against the store, before the first write.
    """
    summary = Summary()
    with _opening(path) as archive:
        count = int(_read(archive, _COUNT_MEMBER))
        records = [_checked_record(archive, _record_member(position)) for position in range(count)]
        for record in records:
            _merge(store.read(record.id), record)
        for record in records:
            contents = (
                (digest, _read(archive, _network_member(digest))) for digest in record.digests
            )
            merged, _ = store.update(record.id, partial(_merge, saved=record), contents)
            summary.count(record)
            moved = [
                name for name, number in record.labels.items() if merged.labels[name] != number
            ]
            summary.labels_left += [f"{record.id}@{label}" for label in moved]
    sleep(WRITE_WAIT_SECONDS)
    return summary


def _merge(present: Record, saved: Record) -> tuple[Record, int]:
    """The outcome counts the versions added."""
    for number, version in saved.versions.items():
        if number in present.versions:
            clashes = present.versions[number].digest != version.digest
        else:
            clashes = number <= present.last_number and present.origin != saved.origin
        if clashes:
            raise ConflictError(
                f"the store has given version {number} of {quote(saved.id)} to other content than "
                "the backup's, and a number never changes its meaning; restore into an empty store"
            )
    merged = replace(
        present,
        versions=dict(sorted((saved.versions | present.versions).items())),
        labels={**saved.labels, **present.labels},
        last_number=max(present.last_number, saved.last_number),
        origin=present.origin or saved.origin,
    )
    return merged, len(merged.versions) - len(present.versions)


def _every_id(store: Store) -> Iterator[str]:
    """Deleted models too: their numbers must stay used."""
    after = ""
    while page := store.ids(after, _PAGE_SIZE, with_deleted=True):
        yield from page
        after = page[-1]


def _save_networks(store: Store, model_id: str, archive: ZipFile, saved: set[str]) -> Record:
    """Save a model's networks, and return a record that names no others."""
    record = store.read(model_id)
    for version in record.versions.values():
        if version.digest in saved:
            continue
        content = store.content(model_id, version.digest)
        if content is None and store.revision(model_id) != record.revision:
            return _save_networks(store, model_id, archive, saved)  # deleted under our hands
        decode_network(content, model_id, version)
        archive.writestr(_network_member(version.digest), content or b"")
        saved.add(version.digest)
    return record


def _checked_record(archive: ZipFile, name: str) -> Record:
    record = decode_record(_read(archive, name), name)
    check_id(record.id)
    for label in record.labels:
        check_label(label)
    for version in {version.digest: version for version in record.versions.values()}.values():
        decode_network(_read(archive, _network_member(version.digest)), record.id, version)
    return record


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
