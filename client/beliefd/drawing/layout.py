"""Where the boxes of a graph lie, and the way that each arc takes."""

from dataclasses import dataclass

from beliefd.drawing.svg import Point

Arc = tuple[int, int]
"""From one box to another. Boxes are numbered, and all have one width."""
Route = list[Point]
"""Cubic Bézier curves: the start, and then two control points and an end for each."""

GAP = 18


@dataclass(frozen=True)
class Layout:
    corners: dict[int, Point]
    """Each box's top left corner."""
    routes: dict[Arc, Route]
    """From the parent's edge to the child's."""
    width: float
    height: float

    def moved(self, right: float, down: float) -> "Layout":
        """With this much room added to the left and above."""
        return Layout(
            {box: (x + right, y + down) for box, (x, y) in self.corners.items()},
            {arc: [(x + right, y + down) for x, y in route] for arc, route in self.routes.items()},
            self.width + right,
            self.height + down,
        )
