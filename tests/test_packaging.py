"""What users install works away from the checkout, with only the dependencies that it declares."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from scripts.floors import floors
from tests.servers import Server

ROOT = Path(__file__).parents[1]
PACKAGES = (ROOT / "client" / "beliefd", ROOT / "service" / "beliefd_server")

installs = pytest.mark.skipif(
    not os.environ.get("BELIEFD_TEST_INSTALLS"),
    reason="downloads packages; set BELIEFD_TEST_INSTALLS=1",
)
pytestmark = pytest.mark.timeout(900)


class Environment:
    """A new virtual environment, whose programs run in a folder of their own."""

    def __init__(self, folder):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)

    def run(self, program, *arguments):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [self.folder / "bin" / program, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=env, encoding="utf-8")

    def install(self, requirement):
        pins = ROOT / "constraints.txt"
        self.run("pip", "install", "--quiet", "--no-compile", "--constraint", pins, requirement)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source distribution, which so is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(command, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("server"))


def test_the_wheel_holds_every_file_of_both_packages(wheel):
    sources = {
        path.relative_to(package.parent).as_posix()
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "beliefd_server/examples/models/robot.bif" in sources
    assert {name for name in zipfile.ZipFile(wheel).namelist() if "-info/" not in name} == sources


@installs
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_server_answers(source, wheel, environment, monkeypatch):
    if source == "git" and not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is no git checkout")
    environment.run("pip", "uninstall", "--quiet", "--yes", "beliefd")
    environment.install(wheel if source == "wheel" else f"git+{ROOT.as_uri()}")
    assert environment.run("beliefd", "examples").startswith(str(environment.folder))
    assert "serve" in environment.run("beliefd", "--help")

    (environment.folder / "rows.csv").write_text("T,B\ny,n\n")
    monkeypatch.chdir(environment.folder)
    monkeypatch.setattr(sys, "executable", str(environment.folder / "bin" / "python"))
    with Server("--examples") as server:

        def ask(command, *arguments):
            return environment.run("beliefd", command, *arguments, "--address", server.address)

        [row] = json.loads(ask("score", "robot", "rows.csv", "--target", "X", "--json"))
        assert row["X=t"] == pytest.approx(0.4275 / 0.43)
        assert "99.4%" in ask("draw", "robot", "-e", "T=y", "-e", "B=n")
        assert "Blocked at: X" in ask("independence", "robot", "T", "B", "--given", "X")


CLIENT_PROGRAM = """
import sys
from importlib.util import find_spec

import beliefd

assert not any(map(find_spec, ["beliefd_server", "numba", "redis", "polars"]))
network = beliefd.Network()
network.add("Flu", ["no", "yes"], table=[0.9, 0.1])
network.add("Cough", ["no", "yes"], parents=["Flu"], table=[[0.8, 0.2], [0.1, 0.9]])
model = beliefd.Client(sys.argv[1]).register("client-alone", network)
assert "Cough" in model._repr_html_()
print(model.posterior(["Flu"], {"Cough": "yes"})["Flu"]["yes"])
print(model.posterior_batch(["Flu"], [{"Cough": "yes"}])["Flu", "yes"][0])
"""


@installs
def test_the_client_works_alone(tmp_path, shared_server):
    environment = Environment(tmp_path)
    environment.install(ROOT / "client")
    answers = environment.run("python", "-c", CLIENT_PROGRAM, shared_server.address).split()
    assert list(map(float, answers)) == pytest.approx([1 / 3, 1 / 3])


FRAME_PROGRAM = """
import pandas

network = beliefd.Network()
network.add("Dose", ["1", "2"], table=[0.5, 0.5])
network.add("Cured", ["no", "yes"], parents=["Dose"], table=[[0.75, 0.25], [0.5, 0.5]])
model = beliefd.Client(sys.argv[1]).register("client-floors", network)
frame = pandas.DataFrame({"Dose": [1, 2]})
print(*model.posterior_batch(["Cured"], frame).to_pandas()["Cured=yes"])
"""


@installs
@pytest.mark.skipif(sys.version_info >= (3, 13), reason="the lowest numpy has no wheel for it")
def test_the_client_works_on_its_lowest_versions(tmp_path, shared_server):
    """`make test-floors` cannot show this, as the server needs a newer numpy than the client."""
    environment, client = Environment(tmp_path), ROOT / "client"
    lowest = floors(client / "pyproject.toml")
    environment.run("pip", "install", "--quiet", "--no-compile", client, "pandas", *lowest)
    program = CLIENT_PROGRAM + FRAME_PROGRAM
    answers = environment.run("python", "-c", program, shared_server.address).split()
    assert list(map(float, answers)) == pytest.approx([1 / 3, 1 / 3, 0.25, 0.5])
