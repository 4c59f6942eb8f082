"""Other classifiers. Each is fitted to a frame, and gives probabilities in the classes' order."""

import warnings

import numpy as np

from benchmarks.harness import timed


def boosting(features, labels):
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(random_state=0).fit(features, labels).predict_proba


def pyagrum_tan(features, labels):
    """With its own five quantile bins, and Laplace smoothing: without, some rows get a zero."""
    from pyagrum.skbn import createBNClassifier

    numbers = features.select_dtypes("number")
    is_flat = (numbers.quantile(0.1) == numbers.quantile(0.9)) & (numbers.nunique() > 25)
    classifier = createBNClassifier(
        learningMethod="TAN",
        prior="Smoothing",
        priorWeight=1,
        discretizationStrategy="uniform" if is_flat.any() else "quantile",  # or it refuses
    )
    classifier.fit(features, labels)
    return classifier.predict_proba


def cross_validate(learner, features, labels, folds) -> tuple[float, np.ndarray]:
    """The median seconds to learn, and each row's probabilities. A row that fails has NaN."""
    warnings.simplefilter("ignore")
    seconds, probabilities = [], np.full((len(labels), labels.nunique()), np.nan)
    for kept, held_out in folds:
        took, predict = timed(lambda rows=kept: learner(features.iloc[rows], labels.iloc[rows]))
        seconds.append(took)
        is_known = np.ones(len(held_out), bool)
        for name in features.select_dtypes(exclude="float"):
            is_known &= features[name].iloc[held_out].isin(features[name].iloc[kept]).to_numpy()
        rows = held_out[is_known] if learner is pyagrum_tan else held_out
        probabilities[rows] = predict(features.iloc[rows])
    return float(np.median(seconds)), probabilities
