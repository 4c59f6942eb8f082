"""A long column of one variable's states."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from beliefd.encoding.arrays import Codes
from beliefd.text.formatting import first_few


class StateColumn(Sequence[str | None]):
    """Held as codes; Python, numpy and data frames see names, and None for a blank."""

    def __init__(self, states: Sequence[str], codes: Codes) -> None:
        self.states = tuple(states)
        self.codes = codes
        """0 is a blank, and i is states[i - 1]."""

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, at: int) -> str | None: ...

    @overload
    def __getitem__(self, at: slice | NDArray[Any]) -> "StateColumn": ...

    def __getitem__(self, at: int | slice | NDArray[Any]) -> "str | StateColumn | None":
        codes = self.codes[at]
        if codes.ndim:
            return StateColumn(self.states, codes)
        return self.states[int(codes) - 1] if codes else None

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.tolist())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array([None, *self.states], dtype or object).take(self.codes)

    def __eq__(self, other: object) -> Any:
        """Row by row against one name, as in numpy; as a whole against another sequence."""
        if isinstance(other, str):
            return np.array([False, *(state == other for state in self.states)]).take(self.codes)
        return self.tolist() == list(other) if isinstance(other, Sequence) else NotImplemented

    def __ne__(self, other: object) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else equal ^ True

    def __repr__(self) -> str:
        return f"<StateColumn of {len(self):,}: {first_few(map(repr, self[:20]))}>"

    def tolist(self) -> list[str | None]:
        return list(np.asarray(self).tolist())

    def to_pandas(self) -> Any:
        import pandas

        signed = np.min_scalar_type(-1 - len(self.states))  # what pandas would convert them to
        positions = self.codes.astype(signed)
        positions -= 1
        return pandas.Categorical.from_codes(positions, self.states)

    def to_polars(self) -> Any:
        import polars

        return polars.Series([None, *self.states], dtype=polars.Enum(self.states)).gather(
            self.codes
        )
