"""Finding a model file's format, and handing the file to that format's module."""

import gzip
import re
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from beliefd.errors import InvalidModelError, InvalidQueryError
from beliefd_server.data.text import GZIP_MAGIC, decode
from beliefd_server.formats.common.encodings import as_utf8
from beliefd_server.formats.common.export import cannot_hold
from beliefd_server.formats.common.parent_order import REVERSED, check_parent_order
from beliefd_server.formats.common.sizes import check_file_size, check_outline, decompress
from beliefd_server.network import Network
from beliefd_server.network.quoting import listing, quote


class _Format(NamedTuple):
    module: str
    """Imported on first use: a grammar takes a while to compile."""
    opening: bytes
    """A pattern for how a file starts, after any comments."""
    extensions: tuple[str, ...]
    takes_order: bool = False
    """Whether its writers disagree on the order of a table's parents."""


_FORMATS = (
    _Format("json_format", rb"\{", ("json",)),
    _Format("xdsl.reader", rb"<smile\b", ("xdsl",), takes_order=True),
    _Format("xmlbif", rb"<", ("xml", "xmlbif", "bifxml", "xbif")),
    _Format("uai", rb"(?:BAYES|MARKOV)\b", ("uai",), takes_order=True),
    _Format("bif.dsc", rb"belief\s++network\b|network\b[^{}]*+\{[^{}]*+\}\s*+node\b", ("dsc",)),
    _Format("netica", rb"bnet\b", ("dne", "dnet")),
    _Format("hugin.reader", rb"(?:net|class)\b", ("net", "hugin", "oobn")),
    _Format("bif.reader", rb"(?:network|variable|probability)\b", ("bif",)),
)
_BY_EXTENSION = {extension: each for each in _FORMATS for extension in each.extensions}
_WRITERS = {
    "json": "json_format",
    "bif": "bif.writer",
    "net": "hugin.writer",
    "xdsl": "xdsl.writer",
}
_PREAMBLE = re.compile(
    rb"(?:\xef\xbb\xbf|\s++|(?://|[%#])[^\r\n]*+|/\*.*?\*/|<\?[^>]*+>|<!--.*?-->"
    rb"|<!DOCTYPE[^>\[]*+(?:\[[^\]]*+\]\s*+)?>)*+",
    re.DOTALL,
)
_NETA = re.compile(rb"\W{0,20}NETA=")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BYTES_SHOWN = 40

EXPORT_FORMATS = tuple(_WRITERS)


def is_model_file(path: str | PathLike[str]) -> bool:
    """Whether the name has the extension of a model format, gzipped or not."""
    return "." in Path(path).name and extension_of(Path(path).name) in _BY_EXTENSION


def read_network(path: str | PathLike[str], encoding: str = "", parent_order: str = "") -> Network:
    path = Path(path)
    check_file_size(path.stat().st_size)
    return parse_network(path.read_bytes(), path.name, encoding, parent_order)


def parse_network(
    data: bytes, filename_or_format: str = "", encoding: str = "", parent_order: str = ""
) -> Network:
    """The network in a file's bytes. The name counts only where the content leaves doubt."""
    check_parent_order(parent_order)
    check_file_size(len(data))
    data = decompress(data) if data.startswith(GZIP_MAGIC) else data
    if _NETA.match(data):
        raise InvalidModelError("the file is in Netica's binary format; save it as .dne")
    data = as_utf8(data, encoding)
    check_outline(data)
    found = _find_format(data, filename_or_format)
    if parent_order == REVERSED and not found.takes_order:
        raise InvalidQueryError("only XDSL and UAI files can have their parents reversed")
    options = [parent_order] if found.takes_order else []
    network: Network = _load(found.module).read(data, *options)
    return network


def write_network(network: Network, format: str) -> bytes:
    """The network as a file. `format` is one of `EXPORT_FORMATS`, or a file name that ends so.

    A writer's `TAKING` lists the types of variable that it holds beside discrete ones.
    """
    if (module := _WRITERS.get(extension_of(format))) is None:
        raise InvalidQueryError(
            f"cannot export to {quote(format)}; the formats are {listing(EXPORT_FORMATS)}"
        )
    writer = _load(module)
    for variable_type, name in network.other_types.items():
        if variable_type not in getattr(writer, "TAKING", ()):
            what = f"{quote(name)}, which is {variable_type.value}"
            raise cannot_hold(f"the format {quote(extension_of(format))}", what)
    data: bytes = writer.write(network).encode()
    return gzip.compress(data, mtime=0) if format.lower().endswith(".gz") else data


def _find_format(data: bytes, name: str) -> _Format:
    start = next(_PREAMBLE.finditer(data)).end()
    if start == len(data):
        raise InvalidModelError("the file is empty")
    for candidate in _FORMATS:
        if re.compile(candidate.opening, re.IGNORECASE).match(data, start):
            return candidate
    named = _BY_EXTENSION.get(extension_of(name))
    if _CONTROL.search(data, 0, start + _BYTES_SHOWN) and not (
        named and named.opening.startswith(b"<")
    ):
        raise InvalidModelError(
            "the file is not UTF-8 text, but binary or UTF-16; save it as UTF-8, or give "
            "encoding= (--encoding)"
        )
    if named:
        return named
    raise InvalidModelError(
        f"the file starts with {quote(decode(data[start : start + _BYTES_SHOWN]))}, and so is none "
        "of BIF, XMLBIF, Hugin net, GeNIe xdsl, Netica dne, dsc, UAI and beliefd's JSON"
    )


def extension_of(name: str) -> str:
    return name.lower().removesuffix(".gz").rpartition(".")[2]


def _load(module: str) -> ModuleType:
    return import_module(f"{__package__}.{module}")
