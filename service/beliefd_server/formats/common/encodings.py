"""A model file's bytes as UTF-8, which is all that the readers take."""

import re

from beliefd.errors import InvalidModelError
from beliefd_server.data.text import codec_for
from beliefd_server.network.quoting import quote

_XML_DECLARATION = re.compile(
    rb"""(?:\s++|<!--.*?-->)*+<\?xml[^>]{0,99}?encoding\s*+=\s*+["']([\w.:-]{1,40})""", re.DOTALL
)


def as_utf8(data: bytes, encoding: str = "") -> bytes:
    """By its byte-order mark, else `encoding`, else its XML declaration. Nothing is guessed.

    What was decoded gets the mark of UTF-8, which outranks a declaration from then on.
    """
    declared = _XML_DECLARATION.match(data)
    name = codec_for(data, encoding or (declared[1].decode() if declared else None))
    if name.lower() in ("utf-8", "utf-8-sig"):
        return data  # a stray byte in a comment does no harm
    try:
        return data.decode(name).removeprefix("\ufeff").encode("utf-8-sig")
    except LookupError:
        raise InvalidModelError(f"there is no text encoding {quote(name)}") from None
    except ValueError:
        raise InvalidModelError(
            f"the file is not in the encoding {quote(name)}; give the right one with encoding= "
            "(--encoding), or save it as UTF-8"
        ) from None
