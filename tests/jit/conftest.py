import os
import subprocess
import sys
from textwrap import dedent

import pytest


class Project:
    """A package `lab` of kernels, with a cache of its own. Each `run` is a new process."""

    def __init__(self, folder):
        self.folder = folder
        self.write("__init__", "")

    def write(self, module, source):
        file = self.folder / "lab" / f"{module}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(dedent(source))

    def run(self, program, checked=False):
        """The lines that a program prints."""
        env = os.environ | {
            "BELIEFD_KERNEL_CACHE": str(self.folder / "cache"),
            "NUMBA_BOUNDSCHECK": str(int(checked)),
        }
        command = [sys.executable, "-B", "-c", dedent(program)]
        return subprocess.check_output(command, cwd=self.folder, env=env, text=True).splitlines()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
