"""Networks as files."""

from beliefd_server.formats.files import (
    EXPORT_FORMATS,
    is_model_file,
    parse_network,
    read_network,
    write_network,
)

__all__ = ["EXPORT_FORMATS", "is_model_file", "parse_network", "read_network", "write_network"]
