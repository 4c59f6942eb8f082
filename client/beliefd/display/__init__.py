"""Drawing a model as an SVG picture. `picture.draw` is the way in."""
