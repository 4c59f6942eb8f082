"""Learning models from data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from beliefd.calls.handle import Model, ModelSource, reference_of
from beliefd.calls.operation import Mode, operation
from beliefd.calls.streaming import OnProgress, upload
from beliefd.encoding import learning as build
from beliefd.encoding.arguments import Names, choice, names, number, optional_count, refuse_unused
from beliefd.encoding.learning import Bins, Blanks, Edges, Latent, States, Weights
from beliefd.errors import InvalidQueryError
from beliefd.results.learning import (
    Fit,
    IndependenceTest,
    ModelScore,
    StructureFit,
)
from beliefd.v1 import learning_pb2 as pb

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows


class LearningCalls(ModelSource[Mode]):
    """Data is a data frame, a dict of columns, a list of dicts, or a CSV or Parquet file's path.

    Each distinct value of a column is a state, unless `states` declares the states, `bins` cuts
    the column into intervals, `continuous` keeps it as a number (with True, every measurement),
    or `ignore` leaves it out. `blanks` lists values that mean a blank,
    such as "N/A". `weights` says how many cases each row stands for, by a column's name or with a
    number for each row. `encoding` is that of a CSV file. The server keeps none of the data.
    """

    @operation
    async def learn_parameters(
        self,
        id: str,
        data: Rows,
        *,
        like: str | Model[Any] | None = None,
        edges: Edges | None = None,
        latent: Latent | None = None,
        pseudo_count: float | None = None,
        equivalent_sample_size: float | None = None,
        fixed: Names | None = None,
        states: States | None = None,
        bins: Bins | None = None,
        continuous: Names | bool | None = None,
        blanks: Blanks | None = None,
        ignore: Names | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
        restarts: int | None = None,
        seed: int = 0,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        label: str | None = None,
        progress: OnProgress | None = None,
        timeout: float | None = None,
    ) -> Fit[Model[Mode]]:
        """Estimates the tables of a given graph, and registers the result as the next version.

        Args:
            like: A registered model, whose graph and states to take.
            edges: The graph as (parent, child) pairs. A column in no pair stands alone.
            latent: Variables that have no column, each with its states or their number.
            pseudo_count: Added to every count. Defaults to 1, or to 0 where a model is the prior.
            equivalent_sample_size: Makes `like` the prior, worth this many rows.
            fixed: Variables whose tables stay as they are in `like`.
            restarts: Random starts of EM beyond the first; 9 if a variable is hidden, or else 0.
            tolerance: EM stops when a step gains less than this share. Defaults to 1e-8.
            max_iterations: The most E-steps from one start. Defaults to 1,000.
        """
        if like is None and edges is None:
            raise InvalidQueryError(
                "give the graph as like= or edges=, or have learn_structure find one"
            )
        request = pb.LearnParametersRequest(
            destination=build.destination(id, label),
            like=None if like is None else reference_of(like),
            equivalent_sample_size=number("equivalent_sample_size", equivalent_sample_size),
            fixed=names(fixed),
            edges=build.edges("edges", edges),
            latent=build.latent(latent),
            restarts=optional_count("restarts", restarts),
            reading=build.reading(states, bins, blanks, ignore, weights, continuous),
            estimation=build.estimation(pseudo_count, seed, tolerance, max_iterations),
        )
        response = await self._upload(request, data, timeout, progress, weights, encoding)
        return Fit(response.fit, self._registered(response.fit.registration))

    @operation
    async def learn_structure(
        self,
        id: str,
        data: Rows,
        *,
        method: str = "search",
        required: Edges | None = None,
        forbidden: Edges | None = None,
        tiers: Iterable[Names] | None = None,
        max_parents: int | None = None,
        score: str | None = None,
        equivalent_sample_size: float | None = None,
        restarts: int | None = None,
        test: str | None = None,
        alpha: float | None = None,
        max_given: int | None = None,
        bootstrap: int | None = None,
        states: States | None = None,
        bins: Bins | None = None,
        continuous: Names | bool | None = None,
        blanks: Blanks | None = None,
        ignore: Names | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
        pseudo_count: float | None = None,
        seed: int = 0,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        label: str | None = None,
        progress: OnProgress | None = None,
        timeout: float | None = None,
    ) -> StructureFit[Model[Mode]]:
        """Finds a graph, estimates its tables, and registers the result as the next version.

        Args:
            method: "search" maximises a score; "pc" runs tests of independence.
            required: (parent, child) pairs that must be edges.
            forbidden: Pairs that must not; each forbids one direction only.
            tiers: Lists of names. No edge runs from a later tier to an earlier one.
            score: For search: "bic" (the default) or "bdeu".
            equivalent_sample_size: The weight of BDeu's prior, in rows. Defaults to 1.
            restarts: For search. By default it goes on for as long as they find something.
            test: For PC: "g2" (the default) or "chi2".
            alpha: For PC: an edge goes when a p-value is above this. Defaults to 0.01.
            max_given: For PC: the largest set to condition on.
            bootstrap: Learns this many more graphs, from cases drawn anew, for `strength`.
        """
        request = pb.LearnStructureRequest(
            destination=build.destination(id, label),
            bootstrap=optional_count("bootstrap", bootstrap),
            knowledge=build.knowledge(required, forbidden, tiers, max_parents),
            reading=build.reading(states, bins, blanks, ignore, weights, continuous),
            estimation=build.estimation(pseudo_count, seed, tolerance, max_iterations),
        )
        if choice("method", method, {"search": False, "pc": True}):
            refuse_unused(
                'method="pc"',
                score=score,
                equivalent_sample_size=equivalent_sample_size,
                restarts=restarts,
            )
            request.pc.CopyFrom(build.pc(test, alpha, max_given))
        else:
            refuse_unused('method="search"', test=test, alpha=alpha, max_given=max_given)
            request.search.CopyFrom(build.search(score, equivalent_sample_size, restarts))
        response = await self._upload(request, data, timeout, progress, weights, encoding)
        return StructureFit(response, self._registered(response.fit.registration))

    @operation
    async def compare_models(
        self,
        models: Iterable[str | Model[Any]],
        data: Rows,
        *,
        blanks: Blanks | None = None,
        ignore: Names | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
        timeout: float | None = None,
    ) -> list[ModelScore]:
        """Each model's log-likelihood and BIC on the same data, in the order given."""
        references = map(reference_of, [models] if isinstance(models, str | Model) else models)
        request = pb.CompareModelsRequest(
            models=references, reading=build.reading(None, None, blanks, ignore, weights)
        )
        response = await self._upload(request, data, timeout, None, weights, encoding)
        return [
            ModelScore(
                model_id=each.model.id,
                version=each.model.version,
                digest=each.model.digest,
                log_likelihood=each.log_likelihood,
                bic=each.bic,
                free_parameters=each.free_parameters,
                rows=each.rows,
                impossible_rows=each.impossible_rows,
            )
            for each in response.scores
        ]

    @operation
    async def test_independence(
        self,
        data: Rows,
        x: str,
        y: str,
        *,
        given: Names | None = None,
        test: str = "g2",
        states: States | None = None,
        bins: Bins | None = None,
        continuous: Names | bool | None = None,
        blanks: Blanks | None = None,
        ignore: Names | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
        timeout: float | None = None,
    ) -> IndependenceTest:
        """Whether the data shows two columns to be dependent given others, by "g2" or "chi2"."""
        request = pb.TestIndependenceRequest(
            x=str(x),
            y=str(y),
            given=names(given),
            statistic=choice("test", test, build.STATISTICS),
            reading=build.reading(states, bins, blanks, ignore, weights, continuous),
        )
        found = await self._upload(request, data, timeout, None, weights, encoding)
        return IndependenceTest(
            found.statistic, found.degrees_of_freedom, found.p_value, found.rows, found.reliable
        )

    async def _upload(
        self,
        request: Any,
        data: Rows,
        timeout: float | None,
        progress: OnProgress | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
    ) -> Any:
        return await upload(self._link, request, data, timeout, progress, weights, encoding)
