"""When two spellings may mean the same name."""

from unicodedata import normalize


def loosely(name: str) -> str:
    """What is left of a name without letter case, outer spaces and Unicode composition."""
    return normalize("NFD", name.strip()).casefold()
