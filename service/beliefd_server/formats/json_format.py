"""The JSON model format: protobuf's JSON mapping of `beliefd.v1.Network`.

That mapping takes microseconds for each number, so the tables go around it.
"""

import json
from functools import partial
from typing import Any

import numpy as np
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from beliefd.encoding.arrays import get_doubles, put_doubles
from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2
from beliefd_server.data.text import decode
from beliefd_server.formats.json_tables import cut_tables
from beliefd_server.formats.message import Tables, from_message, to_message
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.network.types import ANY_TYPE
from beliefd_server.network.validation import check_variable_count

TAKING = ANY_TYPE
_CHARACTERS_SHOWN = 500


def read(data: bytes) -> Network:
    outline, tables = cut_tables(data)
    try:
        model = json.loads(decode(outline), object_pairs_hook=partial(_fields, tables))
        return from_message(*_parse(model))
    except json.JSONDecodeError as error:
        raise InvalidModelError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InvalidModelError("the JSON file's nesting is too deep") from None
    except (ParseError, ValueError, OverflowError) as error:
        problem = str(error)[:_CHARACTERS_SHOWN].encode(errors="backslashreplace").decode()
        raise InvalidModelError(f"not a network in beliefd's JSON format: {problem}") from None


def write(network: Network) -> str:
    """One variable to a line, so that a comparison of two versions shows which have changed."""
    lines = ",\n".join(map(_write_variable, to_message(network).variables))
    return f'{{"variables": [\n{lines}\n]}}\n'


def _parse(model: object) -> tuple[network_pb2.Network, Tables]:
    if not isinstance(model, dict) or not isinstance(model.get("variables"), list):
        raise ParseError('it must be an object with a list of "variables"')
    check_variable_count(len(model["variables"]))
    if not all(isinstance(variable, dict) for variable in model["variables"]):
        raise ParseError("each variable must be an object")
    tables = [_take_table(variable) for variable in model["variables"]]
    message = ParseDict(model, network_pb2.Network())
    long_tables = {}
    for variable, table in zip(message.variables, tables, strict=True):
        if isinstance(table, np.ndarray):
            long_tables[variable.name], table = table, table[:1]
        put_doubles(variable, "table", table)
    return message, long_tables


def _take_table(variable: dict[str, Any]) -> list[float] | np.ndarray:
    """Anything but a list of plain numbers is left for protobuf to judge."""
    table = variable.get("table")
    if isinstance(table, np.ndarray) or (
        isinstance(table, list) and set(map(type, table)) <= {float, int}
    ):
        del variable["table"]
        return table
    return []


def _fields(cut: Tables, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object, with a table that was cut out put back: a variable's own as an array."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ParseError(f"the field {quote(key)} is given twice")
        if not key.isascii():  # protobuf crashes when it looks up a lone surrogate
            raise ParseError(f"there is no field {quote(key)}")
        fields[key] = value
    if isinstance(mark := fields.get("table"), str) and mark in cut:
        fields["table"] = cut[mark] if "name" in fields else cut[mark].tolist()
    return fields


def _write_variable(variable: network_pb2.Variable) -> str:
    table = get_doubles(variable.table).tolist()
    variable.ClearField("table")
    fields = MessageToDict(variable, preserving_proto_field_name=True)
    return "  " + json.dumps(fields | {"table": table} if table else fields, ensure_ascii=False)
