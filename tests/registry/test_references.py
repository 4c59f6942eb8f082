import pytest

from beliefd.errors import InvalidQueryError
from beliefd_server.registry.references import Reference, check_label, parse_reference


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("alarm", ("alarm", None)),
        ("alarm@12", ("alarm", 12)),
        ("alarm@v1.2-rc_1", ("alarm", "v1.2-rc_1")),
        ("Flu model (copy).v2", ("Flu model (copy).v2", None)),
        ("निदान@1", ("निदान", 1)),
        ("alarm@" + "1" * 64, ("alarm", None, "1" * 64)),
        ("alarm@3:" + "a" * 64, ("alarm", 3, "a" * 64)),
        ("2024", ("2024", None)),
    ],
)
def test_a_reference_is_an_id_and_a_selector(text, expected):
    assert parse_reference(text) == Reference(*expected)


@pytest.mark.parametrize(
    "text", ["", "@1", "../a", "a/b", "a\\b", ".a", "-a", " a", "a ", "a\n", "a\0", "a" * 129]
)
def test_a_bad_id_is_refused(text):
    with pytest.raises(InvalidQueryError, match="cannot be a model's ID"):
        parse_reference(text)


@pytest.mark.parametrize(
    "text", ["a@", "a@-1", "a@1.0", "a@1:ab", "a@b@c", "a@٣", "a@1\n", "a@" + "9" * 5000]
)
def test_a_bad_selector_is_refused(text):
    with pytest.raises(InvalidQueryError, match="number or a label"):
        parse_reference(text)


@pytest.mark.parametrize("label", ["", "3", "a b", "a@b", "prod\n", "a" * 65])
def test_a_bad_label_is_refused(label):
    with pytest.raises(InvalidQueryError, match="cannot be a label"):
        check_label(label)
