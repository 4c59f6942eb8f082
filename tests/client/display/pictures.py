"""Reading a picture back."""

from xml.etree import ElementTree


def _cards(svg):
    return {
        card.findtext("{*}title"): card
        for card in ElementTree.fromstring(svg).findall(".//*[@data-variable]")
    }


def cards_of(svg):
    """The texts on each card, by its variable."""
    return {
        name: [text.text for text in card.iterfind(".//{*}text")]
        for name, card in _cards(svg).items()
    }


def highlighted(svg):
    return {
        name for name, card in _cards(svg).items() if card.findall("{*}rect[@stroke-width='2.6']")
    }


def arcs_with(svg, attribute, value):
    return len(ElementTree.fromstring(svg).findall(f".//{{*}}path[@{attribute}='{value}']"))


def corners_of(svg):
    return {
        name: tuple(map(float, card.get("transform")[len("translate(") : -1].split()))
        for name, card in _cards(svg).items()
    }
