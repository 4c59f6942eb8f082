"""Sending large values to another process without copying them or keeping the GIL."""

import pickle
import socket
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader, RawIOBase
from time import monotonic
from typing import Any

POLL_SECONDS = 0.01


class Channel(RawIOBase):
    """Pickles through a socket, a piece at a time, calling `check` with the bytes received."""

    def __init__(self, link: socket.socket, check: Callable[[int], None] = lambda _: None) -> None:
        self._link = link
        self._check = check
        self._received = 0
        self._due = monotonic() + POLL_SECONDS

    def send(self, value: object) -> None:
        pickle.dump(value, self, pickle.HIGHEST_PROTOCOL)

    def receive(self) -> Any:
        return pickle.load(BufferedReader(self))

    def poll(self) -> None:
        if monotonic() >= self._due:
            self._check(self._received)
            self._due = monotonic() + POLL_SECONDS

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            self.poll()
            with suppress(TimeoutError):
                if not (count := self._link.recv_into(buffer)):
                    raise EOFError
                self._received += count
                return count

    def write(self, data: Any) -> int:
        whole = rest = pickle.PickleBuffer(data).raw()
        while rest:
            self.poll()
            with suppress(TimeoutError):
                rest = rest[self._link.send(rest) :]
        return len(whole)
