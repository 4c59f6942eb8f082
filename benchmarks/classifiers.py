"""Classifiers: five-fold log loss beside gradient boosting and pyAgrum's TAN, and time to learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from beliefd_server import local_client
from benchmarks.harness import Table, corpus_path, isolated, progress, timed
from benchmarks.peers import classifiers as peers

_FILES = {"census": "income", "titanic": "Survived", "house-votes-84": "Name"}
_BUNDLED = ("breast_cancer", "wine")
_METHODS = ("auto", "naive", "tan", "search")
_TARGET = "target"


def main(data: list[str] | None = None, seed: int = 0, seconds: float = 300) -> Iterator[Table]:
    from sklearn.metrics import log_loss
    from sklearn.model_selection import StratifiedKFold

    losses, times = [], []
    for name in data or [*_FILES, *_BUNDLED]:
        features, labels = _load(name)
        folds = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(features, labels))
        runs = {method: _ours(method, features, labels, folds) for method in _METHODS}
        for title, learner, frame in (
            ("pyAgrum TAN", peers.pyagrum_tan, features),
            ("boosting", peers.boosting, _with_categories(features)),
        ):
            outcome = isolated(peers.cross_validate, learner, frame, labels, folds, seconds=seconds)
            if outcome.failure:
                progress(f"{name}, {title}: {outcome.failure}")
            else:
                runs[title] = outcome.value
        rows = np.all([np.isfinite(found).all(axis=1) for _, found in runs.values()], axis=0)
        label = {"data": name, "rows": int(rows.sum())}
        loss = {title: log_loss(labels[rows], found[rows]) for title, (_, found) in runs.items()}
        losses.append(label | {title: f"{each:.4f}" for title, each in loss.items()})
        times.append(label | {title: 1e3 * took for title, (took, _) in runs.items()})
        if "boosting" in runs:
            losses[-1]["auto / boosting"] = loss["auto"] / loss["boosting"]
        if "pyAgrum TAN" in runs:
            times[-1]["pyAgrum / tan"] = runs["pyAgrum TAN"][0] / runs["tan"][0]
        progress(f"{name}: done")
    notes = [
        "All learn from the same stratified folds, and are scored on the rows that all can answer.",
        "Boosting is scikit-learn's HistGradientBoostingClassifier with its defaults.",
    ]
    yield Table("classifier-loss", "Five-fold log loss", losses, notes)
    yield Table("classifier-time", "Milliseconds to learn from a frame, in process", times)


def _load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    from sklearn import datasets

    if name in _BUNDLED:
        frame, target = getattr(datasets, f"load_{name}")(as_frame=True).frame, "target"
    else:
        frame, target = (
            pd.read_csv(corpus_path("data", f"{name}.csv"), skipinitialspace=True),
            _FILES[name],
        )
    labels = pd.Series(pd.factorize(frame.pop(target), sort=True)[0], name=_TARGET)
    return frame, labels


def _with_categories(features: pd.DataFrame) -> pd.DataFrame:
    return features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), "category"))


def _ours(method: str, features, labels, folds) -> tuple[float, np.ndarray]:
    frame = features.assign(**{_TARGET: labels})
    seconds, probabilities = [], np.empty((len(labels), labels.nunique()))
    with local_client() as client:
        for kept, held_out in folds:
            learn = partial(client.learn_classifier, "m", frame.iloc[kept], _TARGET, method=method)
            took, fit = timed(learn)
            seconds.append(took)
            found = fit.model.posterior_batch(_TARGET, features.iloc[held_out], unknown="blank")
            probabilities[held_out] = found[_TARGET]
    return float(np.median(seconds)), probabilities
