"""Drawing a model: what to ask the server, and what to show. `picture.draw` is the way in."""
