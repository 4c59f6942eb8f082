"""Reading the data file that a caller sent. In a server this runs in an isolated process."""

from typing import IO, Any

from beliefd_server.data.columns import Column


def read_upload(file: IO[bytes], **options: Any) -> tuple[int, list[Column]]:
    """The number of rows, and the tidied columns. The options are those of `read_rows`."""
    from beliefd_server.data.files import read_rows  # polars is slow to import, and large

    data = read_rows(file, **options)
    return data.count, data.columns
