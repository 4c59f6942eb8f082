"""Which models a list of files and folders holds, and under which IDs."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from beliefd.errors import InvalidModelError
from beliefd_server.formats.files import is_model_file, read_network
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote

Paths = Iterable[str | PathLike[str]]


def model_id(path: Path) -> str:
    """The stem: "alarm" for both alarm.bif and alarm.bif.gz."""
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


def model_files(paths: Paths) -> dict[str, Path]:
    """By ID. In a folder, dot-entries and other kinds of file are skipped."""
    files: dict[str, Path] = {}
    for file in _expand(paths):
        rival = files.setdefault(model_id(file), file)
        if rival != file and not rival.samefile(file):
            raise InvalidModelError(
                f"{rival} and {file} would both be the model {quote(model_id(file))}; rename one"
            )
    return files


def read_networks(paths: Paths, encoding: str = "", parent_order: str = "") -> dict[str, Network]:
    """By ID. An error names its file."""
    networks = {}
    for name, file in model_files(paths).items():
        try:
            networks[name] = read_network(file, encoding, parent_order)
        except InvalidModelError as error:
            raise InvalidModelError(f"{file}: {error}") from None
    return networks


def _expand(paths: Paths) -> Iterator[Path]:
    for path in map(Path, paths):
        if not path.is_dir():
            yield path
            continue
        visible = (entry for entry in sorted(path.iterdir()) if not entry.name.startswith("."))
        files = [entry for entry in visible if is_model_file(entry) and not entry.is_dir()]
        if not files:
            raise InvalidModelError(f"the folder {path} holds no model file")
        yield from files
