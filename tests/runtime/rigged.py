"""The command line and its workers, with model names that make a posterior misbehave on cue."""

import ctypes
import os
import time
from pathlib import Path

from beliefd_server.runtime.process import child, supervised
from beliefd_server.runtime.process.spawning import link_to_parent


def rig():
    from beliefd_server.resources.job import Cost
    from beliefd_server.rpc.servicers.inference import InferenceServicer

    honest = InferenceServicer.posterior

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
        if request.model == "hog":
            ctypes.PyDLL(None).sleep(600)  # keeps the GIL
        return honest(self, request, call)

    InferenceServicer.posterior = posterior


if __name__ == "__main__":
    if link := link_to_parent():
        rig()
        child.main(link)
    else:
        from beliefd_server.cli import main

        paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        supervised.PROGRAM = "tests.runtime.rigged"
        main()
