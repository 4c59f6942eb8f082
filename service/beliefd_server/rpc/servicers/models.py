"""Registering, listing, labelling, deleting and exporting models."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO

from google.protobuf.message import DecodeError

from beliefd.encoding.pieces import PIECE_BYTES
from beliefd.errors import InvalidModelError, InvalidQueryError
from beliefd.v1 import models_pb2 as pb
from beliefd.v1 import network_pb2
from beliefd_server import limits
from beliefd_server.formats import parse_network, write_network
from beliefd_server.formats.message import from_message
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.network.tables import table_bytes
from beliefd_server.network.types import ANY_TYPE
from beliefd_server.registry import Record, Version
from beliefd_server.registry.references import parse_reference
from beliefd_server.registry.registry import DEFAULT_PAGE_SIZE
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import registration_of, version_of
from beliefd_server.rpc.files import MODEL_FILES, SMALL_BYTES, spool, write_file
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.streams import peek, whole

_NO_SOURCE = "the request has neither a network nor a file"


class ModelServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["ModelService"]
    admin_methods = ("RegisterModel", "UploadModel", "SetLabel", "DeleteModel")

    def register_model(
        self, request: pb.RegisterModelRequest, call: Call
    ) -> pb.RegisterModelResponse:
        match request.WhichOneof("source"):
            case "network":
                read = partial(from_message, request.network)
            case "file":
                read = partial(parse_network, request.file.data, request.file.name)
            case _:
                raise InvalidModelError(_NO_SOURCE)
        registration = self._register(request, read, request.ByteSize(), call)
        return pb.RegisterModelResponse(registration=registration)

    def upload_model(
        self, requests: Iterable[pb.UploadModelRequest], call: Call
    ) -> pb.UploadModelResponse:
        first, requests = peek(whole(requests, call.job))
        self.registry.check_registration(first.id, first.label)
        with spool() as file:
            size = write_file(_contents(first, requests), file, InvalidModelError)
            registration = self._register(first, lambda: _read(first, file), size, call)
        return pb.UploadModelResponse(registration=registration)

    def get_model(self, request: pb.GetModelRequest, call: Call) -> pb.GetModelResponse:
        record, version = self.registry.find(request.model)
        call.model = record.id
        return pb.GetModelResponse(version=_info(record, version))

    def list_models(self, request: pb.ListModelsRequest, call: Call) -> pb.ListModelsResponse:
        page = self.registry.list(request.page_token, request.page_size)
        return pb.ListModelsResponse(
            models=[_info(record, record.newest) for record in page.models if record.newest],
            next_page_token=page.next,
        )

    def list_versions(self, request: pb.ListVersionsRequest, call: Call) -> pb.ListVersionsResponse:
        record = self.registry.record(request.id)
        call.model = record.id
        size = min(request.page_size or DEFAULT_PAGE_SIZE, limits.MAX_PAGE_SIZE)
        if not re.fullmatch(r"[0-9]{0,10}", request.page_token):
            raise InvalidQueryError(f"{quote(request.page_token)} is no page token")
        versions = self.registry.versions(record.id, int(request.page_token or 0), size + 1)
        return pb.ListVersionsResponse(
            versions=[_info(record, version) for version in versions[:size]],
            next_page_token=str(versions[size - 1].version) if len(versions) > size else "",
        )

    def set_label(self, request: pb.SetLabelRequest, call: Call) -> pb.SetLabelResponse:
        if not request.HasField("version"):
            raise InvalidQueryError("say which version the label points at; 0 removes the label")
        previous = self.registry.set_label(
            request.id,
            request.label,
            request.version,
            expect=request.expect if request.HasField("expect") else None,
            request_id=request.request_id,
        )
        call.model = request.id
        return pb.SetLabelResponse(previous_version=previous)

    def delete_model(self, request: pb.DeleteModelRequest, call: Call) -> pb.DeleteModelResponse:
        self.registry.delete(request.model, request_id=request.request_id)
        call.model = parse_reference(request.model).id
        return pb.DeleteModelResponse()

    def export_model(
        self, request: pb.ExportModelRequest, call: Call
    ) -> Iterator[pb.ExportModelResponse]:
        model = self.resolve(request.model, call, ANY_TYPE)
        with spool() as file:
            with MODEL_FILES.take(table_bytes(model.network), call.job):
                file.write(write_network(model.network, request.format or "json"))
            file.seek(0)
            while piece := file.read(PIECE_BYTES):
                yield pb.ExportModelResponse(model=version_of(model), data=piece)

    def _register(
        self,
        request: pb.RegisterModelRequest | pb.UploadModelRequest,
        read: Callable[[], Network],
        size: int,
        call: Call,
    ) -> pb.Registration:
        with ExitStack() as file_slot:
            file_slot.enter_context(MODEL_FILES.take(size, call.job))
            network = read()
            call.job.check()
            # Storing a network copies its tables. Small ones need keep nobody waiting meanwhile.
            if max(size, table_bytes(network)) <= SMALL_BYTES:
                file_slot.close()
            model = self.registry.register(
                request.id, network, label=request.label or None, request_id=request.request_id
            )
        call.model = model.id
        return registration_of(model)


def _contents(
    first: pb.UploadModelRequest, requests: Iterable[pb.UploadModelRequest]
) -> Iterator[bytes]:
    if (kind := first.WhichOneof("piece")) is None:
        raise InvalidModelError(_NO_SOURCE)
    for request in requests:
        if request.WhichOneof("piece") != kind:
            raise InvalidModelError(f"the upload began as a {kind}, but a later piece is not one")
        yield request.file.data if kind == "file" else request.network


def _read(first: pb.UploadModelRequest, file: IO[bytes]) -> Network:
    if first.HasField("file"):
        return parse_network(file.read(), first.file.name)
    try:
        message = network_pb2.Network.FromString(file.read())
    except DecodeError:
        raise InvalidModelError("the pieces do not join up to a Network message") from None
    return from_message(message)


def _info(record: Record, version: Version) -> pb.VersionInfo:
    number = version.version
    info = pb.VersionInfo(
        id=record.id, version=number, digest=version.digest, labels=record.labels_of(number)
    )
    info.created.FromDatetime(version.created)
    return info
