"""Writing the posteriors of continuous variables, by joining bytes as `marginals.py` does."""

from collections.abc import Iterator

import numpy as np

from beliefd.encoding.arrays import field_header, pack_doubles
from beliefd.v1 import inference_pb2 as pb
from beliefd_server.engine.continuous.mixtures import Mixture, Mixtures, collapse

_MOMENTS = np.dtype(
    [("mean_tag", "u1"), ("mean", "<f8"), ("variance_tag", "u1"), ("variance", "<f8")]
)
_FIXED_64 = 1
_LISTS = (
    pb.Mixture.WEIGHTS_FIELD_NUMBER,
    pb.Mixture.MEANS_FIELD_NUMBER,
    pb.Mixture.VARIANCES_FIELD_NUMBER,
)

NORMAL_BYTES = _MOMENTS.itemsize
"""The size of a mixture of one."""


def write_mixtures(mixtures: Mixtures) -> Iterator[tuple[int, bytes]]:
    """Each variable, and its serialised `Mixture` message."""
    variables, weights, means, variances = mixtures
    moments = np.empty(len(variables), _MOMENTS)
    moments["mean_tag"] = pb.Mixture.MEAN_FIELD_NUMBER << 3 | _FIXED_64
    moments["variance_tag"] = pb.Mixture.VARIANCE_FIELD_NUMBER << 3 | _FIXED_64
    moments["mean"], moments["variance"] = collapse(weights[:, None], means, variances)
    messages: list[bytes] = moments.view(f"V{NORMAL_BYTES}").tolist()
    if len(weights) > 1:
        headers = [field_header(number, weights.nbytes) for number in _LISTS]
        for at, lists in enumerate(zip(means.T, variances.T, strict=True)):
            for header, numbers in zip(headers, (weights, *lists), strict=True):
                messages[at] += header + pack_doubles(numbers)
    return zip(variables, messages, strict=True)


def mixture_message(mixture: Mixture) -> pb.Mixture:
    weights, means, variances = mixture
    [(_, message)] = write_mixtures(Mixtures([0], weights, means[:, None], variances[:, None]))
    return pb.Mixture.FromString(message)
