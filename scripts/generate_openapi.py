"""Writes the OpenAPI description of the HTTP interface from proto/. With --check, only compares.

It reads the protos through buf, since the generated stubs lack their comments.
"""

import json
import subprocess
import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from beliefd_server.runtime.http import connect
from beliefd_server.runtime.http.bodies import BODY_TYPES, FILE_OPTIONS, NOT_IN_URL

ROOT = Path(__file__).parents[1]
OUTPUT = ROOT / "service/beliefd_server/runtime/http/static/openapi.json"

TEXT = {"type": "string"}
BINARY = {"type": "string", "format": "binary"}
LONG = {"type": ["string", "integer"], "format": "int64"}
SCALARS = {
    Field.TYPE_STRING: TEXT,
    Field.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_DOUBLE: {"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]},
    Field.TYPE_INT32: {"type": "integer"},
    Field.TYPE_SINT32: {"type": "integer"},
    Field.TYPE_UINT32: {"type": "integer", "minimum": 0},
    Field.TYPE_INT64: LONG,
    Field.TYPE_UINT64: LONG,
}
WELL_KNOWN = {".google.protobuf.Timestamp": {"type": "string", "format": "date-time"}}
ERROR = {
    "type": "object",
    "description": "A Connect error. Its one detail is a google.rpc.ErrorInfo.",
    "properties": {"code": TEXT, "message": TEXT, "details": {"type": "array", "items": {}}},
}

# Field numbers in descriptor.proto, by which comments are located.
MESSAGES, ENUMS, SERVICES, MEMBERS, NESTED, NESTED_ENUMS = 4, 5, 6, 2, 3, 4


def reference(type_name):
    return WELL_KNOWN.get(type_name) or {"$ref": f"#/components/schemas/{type_name[1:]}"}


def field_schema(field, maps):
    if entry := maps.get(field.type_name.rpartition(".")[2]):
        return {"type": "object", "additionalProperties": field_schema(entry.field[1], {})}
    one = SCALARS.get(field.type) or reference(field.type_name)
    return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one


def enum_schemas(enums, prefix, path, comments):
    for at, enum in enumerate(enums):
        names = [value.name for value in enum.value]
        notes = [f"{name}: {comments[*path, at, MEMBERS, n]}" for n, name in enumerate(names)]
        about = "\n".join([comments[*path, at], *notes])
        yield f"{prefix}.{enum.name}", {"type": "string", "enum": names, "description": about}


def message_schemas(messages, prefix, path, comments):
    for at, message in enumerate(messages):
        if message.options.map_entry:
            continue
        name, own = f"{prefix}.{message.name}", (*path, at)
        maps = {each.name: each for each in message.nested_type if each.options.map_entry}
        properties = {
            field.json_name: field_schema(field, maps) | {"description": comments[*own, MEMBERS, n]}
            for n, field in enumerate(message.field)
        }
        schema = {"type": "object", "description": comments[own], "properties": properties}
        yield name, schema | {"additionalProperties": False}
        yield from message_schemas(message.nested_type, name, (*own, NESTED), comments)
        yield from enum_schemas(message.enum_type, name, (*own, NESTED_ENUMS), comments)


def operation(service, method, path, summary, schemas, requests):
    """None for a stream of envelopes, which OpenAPI cannot describe."""
    request, response = reference(method.input_type), reference(method.output_type)
    parameters = [{"name": "Connect-Timeout-Ms", "in": "header", "schema": {"type": "integer"}}]
    if path in BODY_TYPES:
        properties = schemas[method.input_type[1:]]["properties"]
        fields = [each for each in requests[method.input_type] if each.name not in NOT_IN_URL]
        options = {field.name: properties[field.json_name] for field in fields}
        options |= dict.fromkeys(FILE_OPTIONS, TEXT)
        parameters += [{"name": name, "in": "query", "schema": it} for name, it in options.items()]
        rows = {"type": "array", "items": {"type": "object"}}
        taken = {kind: rows if kind.endswith("json") else BINARY for kind in BODY_TYPES[path]}
        table = {"application/json": {"type": "object", "properties": {"rows": rows}}}
        given = (
            table | {"text/csv": TEXT}
            if method.server_streaming
            else {"application/json": response}
        )
    elif method.client_streaming or method.server_streaming:
        return None
    else:
        taken = dict(zip(connect.UNARY_TYPES, (request, BINARY), strict=True))
        given = dict(zip(connect.UNARY_TYPES, (response, BINARY), strict=True))

    def content(by_type):
        return {"content": {kind: {"schema": schema} for kind, schema in by_type.items()}}

    failed = content({"application/json": reference(".connect.Error")})
    return {
        "operationId": method.name,
        "tags": [service.name],
        "summary": summary,
        "parameters": parameters,
        "requestBody": {"required": True, **content(taken)},
        "responses": {
            "200": {"description": "The answer.", **content(given)},
            "default": {"description": "An error.", **failed},
        },
    }


def describe():
    buf = Path(sys.executable).with_name("buf")
    image = subprocess.check_output([buf, "build", "--exclude-imports", "-o", "-"], cwd=ROOT)
    files = sorted(FileDescriptorSet.FromString(image).file, key=lambda file: file.name)
    requests = {
        f".{file.package}.{it.name}": it.field for file in files for it in file.message_type
    }
    schemas, paths = {"connect.Error": ERROR}, {}
    for file in files:
        comments = {
            tuple(place.path): " ".join(place.leading_comments.split())
            for place in file.source_code_info.location
        }
        schemas.update(message_schemas(file.message_type, file.package, (MESSAGES,), comments))
        schemas.update(enum_schemas(file.enum_type, file.package, (ENUMS,), comments))
        for at, service in enumerate(file.service):
            for n, method in enumerate(service.method):
                path = f"/{file.package}.{service.name}/{method.name}"
                summary = comments[SERVICES, at, MEMBERS, n]
                if post := operation(service, method, path, summary, schemas, requests):
                    paths[path] = {"post": post}
    token = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "beliefd", "version": "v1"},
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": token},
    }


if __name__ == "__main__":
    text = json.dumps(describe(), indent=1) + "\n"
    if "--check" not in sys.argv:
        OUTPUT.write_text(text, encoding="utf-8")
    elif OUTPUT.read_text(encoding="utf-8") != text:
        sys.exit("The OpenAPI description is out of date: run python scripts/generate_openapi.py")
