"""Registering, listing, labelling and deleting models."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from beliefd.calls.handle import Model, ModelSource, model_name
from beliefd.calls.operation import Mode, operation
from beliefd.encoding.arguments import new_request_id, whole_number
from beliefd.encoding.pieces import byte_pieces, file_pieces, with_more_flag
from beliefd.errors import InvalidModelError
from beliefd.results.versions import VersionInfo
from beliefd.v1 import models_pb2
from beliefd.v1.rows_pb2 import FilePiece

if TYPE_CHECKING:
    from beliefd.builder.network import Network


class RegistryCalls(ModelSource[Mode]):
    @operation
    async def register(
        self,
        id: str,
        source: str | os.PathLike[str] | bytes | Network,
        *,
        label: str | None = None,
        parent_order: Literal["standard", "reversed"] | None = None,
        encoding: str | None = None,
        timeout: float | None = None,
    ) -> Model[Mode]:
        """Stores a file, its bytes or a network as the next version, and gives a pinned handle.

        The newest version's content again gives that version. `label` moves in the same write.
        `parent_order` is needed only for XDSL and UAI files that pyAgrum saved, and `encoding`
        only for a file that is not UTF-8 and does not say so.
        """
        id, request_id = model_name(id), new_request_id()
        responses: list[models_pb2.UploadModelResponse] = []

        def requests() -> Iterator[models_pb2.UploadModelRequest]:
            for piece in with_more_flag(_model_pieces(source, encoding)):
                piece.id, piece.label, piece.request_id = id, label or "", request_id
                piece.parent_order = parent_order or ""
                yield piece

        await self._link.stream(models_pb2.UploadModelRequest, requests, responses.append, timeout)
        return self._registered(responses[0].registration)

    @operation
    async def models(self, *, timeout: float | None = None) -> list[VersionInfo]:
        """Each model's newest version, by ID."""
        return await self._list(models_pb2.ListModelsRequest(), "models", timeout)

    @operation
    async def versions(self, id: str, *, timeout: float | None = None) -> list[VersionInfo]:
        """A model's versions, oldest first."""
        request = models_pb2.ListVersionsRequest(id=model_name(id))
        return await self._list(request, "versions", timeout)

    @operation
    async def set_label(
        self,
        id: str,
        label: str,
        version: int | None,
        *,
        expect: int | None = None,
        timeout: float | None = None,
    ) -> int | None:
        """Points a label at a version, or with None removes it. Returns the version it had.

        With `expect`, raises ConflictError unless the label points there now; 0 is nowhere.
        """
        request = models_pb2.SetLabelRequest(
            id=model_name(id),
            label=label,
            version=0 if version is None else whole_number("version", version, 1),
            expect=None if expect is None else whole_number("expect", expect, 0),
            request_id=new_request_id(),
        )
        return (await self._link.call(request, timeout)).previous_version or None

    @operation
    async def delete(self, reference: str, *, timeout: float | None = None) -> None:
        """Deletes "id@version", unless it is labelled; or, given "id", every version."""
        request = models_pb2.DeleteModelRequest(
            model=model_name(reference), request_id=new_request_id()
        )
        await self._link.call(request, timeout)

    async def _list(self, request: Any, field: str, timeout: float | None) -> list[VersionInfo]:
        listed: list[VersionInfo] = []
        while True:
            page = await self._link.call(request, timeout)
            listed += map(VersionInfo.from_message, getattr(page, field))
            if not page.next_page_token:
                return listed
            request.page_token = page.next_page_token


def _is_content(text: str) -> bool:
    """`Path.exists` would raise for a text too long to be a name."""
    is_odd_path = any(mark in text for mark in "\n{<") or text.startswith("BAYES ")
    return is_odd_path and not os.path.exists(text)  # noqa: PTH110


def _model_pieces(source: Any, encoding: str | None) -> Iterator[models_pb2.UploadModelRequest]:
    if isinstance(source, str) and _is_content(source):
        raise InvalidModelError(
            "this text looks like a model's content, and a string is a file's path; "
            "pass it as bytes, with text.encode()"
        )
    if isinstance(source, str | os.PathLike):
        pieces = file_pieces(Path(source), encoding)
        return (models_pb2.UploadModelRequest(file=piece) for piece in pieces)
    if isinstance(source, bytes | bytearray | memoryview):
        pieces = (FilePiece(data=data, encoding=encoding) for data in byte_pieces(bytes(source)))
        return (models_pb2.UploadModelRequest(file=piece) for piece in pieces)
    if not hasattr(source, "to_message"):
        raise InvalidModelError(
            "a model is a file's path, its bytes or a beliefd.Network, "
            f"not a {type(source).__name__}; "
            "Network.from_pgmpy and Network.from_pyagrum convert other libraries' models"
        )
    data = source.to_message().SerializeToString()
    return (models_pb2.UploadModelRequest(network=piece) for piece in byte_pieces(data))
