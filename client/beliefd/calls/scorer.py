"""A batch query as a function of a table, for the workers of a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from beliefd.calls.batch import BatchQueries
from beliefd.calls.operation import Blocking

if TYPE_CHECKING:
    from beliefd.results.batch import PosteriorBatch

_Model = BatchQueries[Blocking]


class Scorer:
    """`scorer(table)` is a pandas, polars or Arrow table with the answers beside its own columns.

    It pickles, and every copy answers from the content that `digest` names, or fails. Every table
    gains the same columns, of the same types.
    """

    def __init__(
        self,
        model: _Model,
        empty: PosteriorBatch,
        targets: list[str],
        options: Mapping[str, Any],
        rebuild: Callable[[], _Model] | None,
    ) -> None:
        """`rebuild` makes the model in another process, where it is on no server."""
        self.model_id, self.version, self.digest = empty.model_id, empty.version, empty.digest
        self._model: _Model | None = model
        self._targets, self._options, self._rebuild = targets, options, rebuild
        self._remarks = ["blanked"] * (options["unknown"] == "blank") + ["error"]
        self._is_text = {
            name: not hasattr(column, "dtype")
            for name, column in empty._fixed_columns(self._remarks).items()
        }

    def __repr__(self) -> str:
        return f"<Scorer of {self.model_id}@{self.version}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | ({"_model": None} if self._rebuild else {})

    def __call__(self, table: Any) -> Any:
        from beliefd.encoding.rows.joining import column_names, joined  # numpy is slow to import

        added = self._added_to(column_names(table))
        model = self._rebuild() if self._model is None and self._rebuild else self._model
        assert model is not None
        answer = model.posterior_batch(self._targets, table, **self._options)
        columns = answer._fixed_columns(self._remarks).values()
        return joined(table, dict(zip(added, columns, strict=True)))

    def map(self, tables: Iterable[Any]) -> Iterator[Any]:
        """Scores each in turn, as Spark's `mapInArrow` and `mapInPandas` ask."""
        return map(self, tables)

    def spark_schema(self, schema: Any) -> Any:
        """The `StructType` of the scored rows, given that of the rows."""
        scored = type(schema)(list(schema.fields))
        for name, is_text in self._added_to(schema.names).items():
            scored.add(name, "string" if is_text else "double")
        return scored

    def _added_to(self, names: Iterable[Any]) -> dict[str, bool]:
        """By the name of each new column, whether it holds text."""
        from beliefd.results.base import side_by_side

        taken = dict.fromkeys(names)
        return {
            name: is_text
            for name, is_text in side_by_side(taken.items(), self._is_text.items()).items()
            if name not in taken
        }
