"""SVG pictures and charts, made from plain data. Nothing here asks a server."""
