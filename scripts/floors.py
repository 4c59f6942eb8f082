"""Print a project's dependencies, each pinned to the lowest version that it declares."""

import sys
import tomllib
from pathlib import Path


def floors(pyproject: Path) -> list[str]:
    project = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
    return [requirement.replace(">=", "==") for requirement in project["dependencies"]]


if __name__ == "__main__":
    print(*floors(Path(sys.argv[1])), sep="\n")
