"""A kernel compiles again when its code or that of an import changes, and only then."""

import pytest

from beliefd_server.jit import sources

KERNEL = '''
    """{words}"""
    from beliefd_server.jit.compiler import kernel
    from . import constants
    {comment}
    @kernel
    def answer():
        """{words}"""
        return constants.ANSWER
'''
ASK = """
    from beliefd_server.jit.kernel_cache import is_cached
    from lab.kernels import answer
    print(is_cached(answer), answer(), "loaded" if answer.stats.cache_hits else "compiled")
"""


@pytest.mark.slow
def test_the_cache_goes_by_code_and_mode(project):
    """This also holds numba to its private locator class, and to `CACHE_LOCATOR_CLASSES`."""
    project.write("constants", "ANSWER = 1")
    project.write("kernels", KERNEL.format(words="Old.", comment=""))
    assert project.run(ASK) == ["False 1 compiled"]
    project.write("constants", "ANSWER = 1  # as before\n'What it means.'")
    project.write("kernels", KERNEL.format(words="New.", comment="\n\n    # A comment."))
    assert project.run(ASK) == ["True 1 loaded"]
    assert project.run(ASK, checked=True) == ["False 1 compiled"]
    project.write("constants", "ANSWER = 2")
    assert project.run(ASK) == ["False 2 compiled"]


@pytest.fixture
def digest(project, monkeypatch):
    monkeypatch.syspath_prepend(project.folder)

    def read_anew():
        sources._read.cache_clear()
        sources._places.cache_clear()
        return sources.code_digest("lab.deep.kernels")

    return read_anew


@pytest.mark.parametrize(
    "statement",
    [
        "import lab.deep.constants",
        "import os, lab.deep.constants as constants",
        "from lab.deep.constants import ANSWER",
        "from lab.deep.constants import *",
        "from lab.deep import (\n    constants,\n)",
        "from . import constants",
        "from ..deep.constants import ANSWER as THAT",
        "from lab.deep import ANSWER",
        "from lab.between import ANSWER",
        "try:\n    import missing\nexcept ImportError:\n    from .constants import ANSWER",
        "def later():\n    from .constants import ANSWER",
    ],
)
def test_every_form_of_import_is_followed(project, digest, statement):
    project.write("deep/__init__", "from .constants import ANSWER" * ("deep import A" in statement))
    project.write("between", "from lab.deep.constants import ANSWER\nfrom .deep import kernels")
    project.write("deep/constants", "ANSWER = 1")
    project.write("deep/kernels", statement)
    before = digest()
    project.write("unrelated", "ANSWER = 3")
    assert digest() == before
    project.write("deep/constants", "ANSWER = 2")
    assert digest() != before
