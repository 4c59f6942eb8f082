"""The files that GET serves. They hold nothing of any model, and so need no token."""

from pathlib import Path

from beliefd_server.runtime.http.exchange import Reply

_FOLDER = Path(__file__).parent / "static"
_TYPES = {
    ".html": b"text/html; charset=utf-8",
    ".css": b"text/css; charset=utf-8",
    ".js": b"text/javascript; charset=utf-8",
    ".json": b"application/json",
    ".svg": b"image/svg+xml",
}
_HEADERS = (
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
        b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
)


def read_pages() -> dict[str, Reply]:
    """By path. They are read once, so that no request ever names a file."""
    pages = {}
    for file in _FOLDER.rglob("*"):
        if kind := _TYPES.get(file.suffix):
            path = file.relative_to(_FOLDER).as_posix().removesuffix("index.html")
            pages[f"/{path}"] = Reply(200, kind, file.read_bytes(), _HEADERS)
    return pages
