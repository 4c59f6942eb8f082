"""Registering, listing, labelling, deleting and exporting models."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from typing import IO

from beliefd.encoding.pieces import PIECE_BYTES
from beliefd.errors import InvalidModelError, InvalidQueryError
from beliefd.v1 import models_pb2 as pb
from beliefd.v1.reference_pb2 import ModelVersion
from beliefd_server import limits
from beliefd_server.formats import parse_network, write_network
from beliefd_server.formats.export_size import least_size
from beliefd_server.formats.uploads import Parser, parse_message, read_upload
from beliefd_server.network.quoting import quote
from beliefd_server.network.tables import table_bytes
from beliefd_server.network.types import ANY_TYPE
from beliefd_server.registry import Record, Version
from beliefd_server.registry.references import parse_reference
from beliefd_server.registry.registry import DEFAULT_PAGE_SIZE
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import registration_of, version_of
from beliefd_server.rpc.files import SMALL_BYTES, isolated, spool, write_file
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.streams import peek, whole

_COPIES_TO_WRITE = 3  # of a file's text: its lines, their join, and its bytes
_COPIES_TO_STORE = 3  # of the tables: the message, its bytes, and the store's own
_NO_SOURCE = "the request has neither a network nor a file"


class ModelServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["ModelService"]
    admin_methods = ("RegisterModel", "UploadModel", "SetLabel", "DeleteModel")

    def register_model(
        self, request: pb.RegisterModelRequest, call: Call
    ) -> pb.RegisterModelResponse:
        match request.WhichOneof("source"):
            case "network":
                data = request.network.SerializeToString()
            case "file":
                data = request.file.data
            case _:
                raise InvalidModelError(_NO_SOURCE)
        registration = self._register(request, BytesIO(data), len(data), call)
        return pb.RegisterModelResponse(registration=registration)

    def upload_model(
        self, requests: Iterable[pb.UploadModelRequest], call: Call
    ) -> pb.UploadModelResponse:
        first, requests = peek(whole(requests, call.job))
        self.registry.check_registration(first.id, first.label)
        with spool() as file:
            size = write_file(_contents(first, requests), file, InvalidModelError)
            registration = self._register(first, file, size, call)
        return pb.UploadModelResponse(registration=registration)

    def get_model(self, request: pb.GetModelRequest, call: Call) -> pb.GetModelResponse:
        record, version = self.registry.find(request.model)
        call.model = record.id
        model = ModelVersion(id=record.id, version=version.version, digest=version.digest)
        return pb.GetModelResponse(version=_info(record, version), model=model)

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
        network, format = model.network, request.format or "json"
        size = least_size(network, format)
        with spool() as file:
            least = _COPIES_TO_WRITE * size
            file.write(
                isolated(call.job, write_network, network, format, size=size, least_memory=least)
            )
            file.seek(0)
            while piece := file.read(PIECE_BYTES):
                yield pb.ExportModelResponse(model=version_of(model), data=piece)

    def _register(
        self,
        request: pb.RegisterModelRequest | pb.UploadModelRequest,
        file: IO[bytes],
        size: int,
        call: Call,
    ) -> pb.Registration:
        job = call.job
        network = isolated(
            job,
            read_upload,
            _parser(request),
            file=file,
            size=size,
            borrowed=self.registry.cache_room,
        )
        job.check()
        copies = _COPIES_TO_STORE * max(0, table_bytes(network) - SMALL_BYTES)
        with job.hold(min(copies, job.room() - job.memory.reserve)):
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


def _parser(request: pb.RegisterModelRequest | pb.UploadModelRequest) -> Parser:
    if not request.HasField("file"):
        return parse_message
    return partial(
        parse_network,
        filename_or_format=request.file.name,
        encoding=request.file.encoding,
        parent_order=request.parent_order,
    )


def _info(record: Record, version: Version) -> pb.VersionInfo:
    number = version.version
    info = pb.VersionInfo(
        id=record.id, version=number, digest=version.digest, labels=record.labels_of(number)
    )
    info.created.FromDatetime(version.created)
    return info
