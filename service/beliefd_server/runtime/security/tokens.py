"""Bearer tokens and their callers, from a file that may change while the server runs."""

import logging
from collections.abc import Iterable
from hashlib import blake2s
from pathlib import Path

from beliefd_server.rpc import Caller
from beliefd_server.runtime.errors import StartupError
from beliefd_server.runtime.security.token_lines import FORM, read_tokens

log = logging.getLogger(__name__)


class Tokens:
    """Holds digests, so that the time a look-up takes says nothing about any token."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._in_force = self._last_read = self._read()
        if self._in_force is None:
            raise StartupError(f"cannot read {path} as UTF-8 text")
        self._callers, bad_lines = _parse(self._in_force)
        if bad_lines:
            raise StartupError(f"line {bad_lines[0]} of {path} is not {FORM}")
        if not self._callers:
            raise StartupError(f"{path} holds no token; each line is {FORM}")

    def identify(self, metadata: Iterable[tuple[str, str | bytes]]) -> Caller | None:
        """Whose token a call carries, if it is a known one."""
        for key, value in metadata:
            if key == "authorization" and isinstance(value, str):
                scheme, _, token = value.partition(" ")
                if scheme.lower() == "bearer":
                    return self._callers.get(_digest(token.strip()))
        return None

    def reload(self) -> None:
        """Adopt the file once it reads the same twice running, and so is not half written.

        A bad line does not hold up the rest: a revoked token must not survive someone's typo.
        """
        text = self._read()
        is_settled, self._last_read = text == self._last_read, text
        if not is_settled or text == self._in_force:
            return
        self._in_force = text
        if text is None:
            log.error("cannot read the tokens file; keeping its tokens", extra={"path": self._path})
            return
        self._callers, bad_lines = _parse(text)
        log.info("tokens reloaded", extra={"tokens": len(self._callers)})
        if bad_lines:
            log.error("ignoring bad lines in the tokens file", extra={"lines": bad_lines})

    def _read(self) -> str | None:
        try:
            return self._path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError):
            return None


def _parse(text: str) -> tuple[dict[bytes, Caller], list[int]]:
    callers, bad_lines = read_tokens(text)
    return {_digest(token): caller for token, caller in callers.items()}, bad_lines


def _digest(token: str) -> bytes:
    return blake2s(token.encode(errors="backslashreplace")).digest()
