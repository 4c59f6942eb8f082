"""The HTTP transport: the Connect protocol, files and tables as plain bodies, and the pages."""
