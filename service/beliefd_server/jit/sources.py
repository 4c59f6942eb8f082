"""A digest of a module's code, with that of all the modules of ours that it imports.

Comments, docstrings and layout are left out, so that rewording them compiles nothing again.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

_OWN_PACKAGES = ("beliefd", "beliefd_server")


class _Module(NamedTuple):
    digest: str
    imports: frozenset[str]


def code_digest(module: str) -> str:
    found: dict[str, str] = {}
    pending = {module}
    while pending:
        name = pending.pop()
        found[name], imports = _read(name)
        pending |= imports - found.keys()
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()


@cache
def _read(module: str) -> _Module:
    file = _file(module)
    if file is None:  # a folder without `__init__.py`
        return _Module("", frozenset())
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    own = {*_OWN_PACKAGES, module.partition(".")[0]}
    tree = ast.parse(file.read_bytes())
    imports: set[str] = set()
    for statement in _statements(tree):
        imports.update(_imported(statement, package, own))
        if isinstance(body := getattr(statement, "body", None), list):
            body[:] = [each for each in body if not _is_docstring(each)]
    return _Module(hashlib.sha256(ast.dump(tree).encode()).hexdigest(), frozenset(imports))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but without the expressions, which are most of a tree."""
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _imported(statement: ast.AST, package: str, own: set[str]) -> Iterator[str]:
    """The modules, within the packages `own`, whose names a statement puts within reach."""
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            parts = alias.name.split(".")
            if parts[0] in own:
                first = len(parts) if alias.asname else 1  # `import a.b` reaches `a` too
                yield from (".".join(parts[:end]) for end in range(first, len(parts) + 1))
    elif isinstance(statement, ast.ImportFrom):
        origin = resolve_name("." * statement.level + (statement.module or ""), package)
        if origin.partition(".")[0] in own:
            for alias in statement.names:
                submodule = f"{origin}.{alias.name}"
                yield submodule if _file(submodule) else origin


def _file(module: str) -> Path | None:
    """Found by path, since `find_spec` would import the packages on the way."""
    top, *parts = module.split(".")
    for path in _places(top):
        for file in (path.joinpath(*parts, "__init__.py"), Path(f"{path.joinpath(*parts)}.py")):
            if file.is_file():
                return file
    return None


@cache
def _places(top: str) -> list[Path]:
    spec = find_spec(top)
    assert spec, f"kernels must be in a module that can be imported, and {top} cannot"
    folders = spec.submodule_search_locations or [str(spec.origin).removesuffix(".py")]
    return [Path(folder) for folder in folders]
