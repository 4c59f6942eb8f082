"""The text of a tokens file: `ROLE TOKEN`, then perhaps `name=` and `models=`, on each line."""

import re
from dataclasses import replace

from beliefd.errors import InvalidQueryError
from beliefd_server.registry import Scope
from beliefd_server.registry.references import check_id
from beliefd_server.rpc import Caller, Role

FORM = (
    "`query TOKEN` or `admin TOKEN`, which may go on with `name=NAME` and `models=ID,PREFIX*`, "
    "and agrees with any other line of that token"
)

_MAX_NAME_LENGTH = 64
_OPTION = r'\s+(name|models)=("[^"]+"|[^\s"]+)'
# An option in the token's place would make a token that anyone can guess.
_ENTRY = re.compile(
    rf"(?P<role>query|admin)\s+(?!#|name=|models=)(?P<token>[!-~]+)"
    rf"(?P<options>(?:{_OPTION})*)(?:\s+#.*)?",
    re.IGNORECASE,
)


def read_tokens(text: str) -> tuple[dict[str, Caller], list[int]]:
    """Each token's caller, and the numbers of the bad lines."""
    callers: dict[str, Caller] = {}
    bad_lines, disputed = [], set()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if not (entry := _ENTRY.fullmatch(line)) or not (caller := _caller(entry)):
            bad_lines.append(number)
            continue
        earlier = callers.setdefault(entry["token"], caller)
        if replace(earlier, role=caller.role) != caller:
            bad_lines.append(number)
            disputed.add(entry["token"])  # either line may be the one that restricts it
        elif caller.role is Role.ADMIN:
            callers[entry["token"]] = caller
    return {token: each for token, each in callers.items() if token not in disputed}, bad_lines


def _caller(entry: re.Match[str]) -> Caller | None:
    given = re.findall(_OPTION, entry["options"], re.IGNORECASE)
    options = {key.lower(): value.strip('"') for key, value in given}
    name = options.get("name", "")
    if len(options) < len(given) or len(name) > _MAX_NAME_LENGTH or not name.isprintable():
        return None
    if "=" in name:  # `name=billing,models=a` would reach every model
        return None
    patterns = [each.strip() for each in options.get("models", "*").split(",")]
    try:
        for pattern in patterns:
            check_id(pattern)
    except InvalidQueryError:
        return None
    return Caller(Role(entry["role"].lower()), name, None if "*" in patterns else Scope(patterns))
