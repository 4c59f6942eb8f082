"""The command line, with some model names that make a posterior misbehave on cue."""

import time

from beliefd_server.cli import main
from beliefd_server.resources.job import Cost
from beliefd_server.rpc.servicers.inference import InferenceServicer

_posterior = InferenceServicer.posterior


def posterior(self, request, call):
    if request.model == "crash":
        try:
            {}[request.evidence[0].state]
        except KeyError as error:
            raise ValueError(f"cannot handle {request}") from error
    if request.model == "endless":
        with call.job.lease(Cost(operations=1e12, bytes=40 * 2**20)):
            while not call.job.stop[0]:
                time.sleep(0.005)
    return _posterior(self, request, call)


if __name__ == "__main__":
    InferenceServicer.posterior = posterior
    main()
