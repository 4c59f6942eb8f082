"""Running a heavy plan: in slices, with recomputation, rescaled, and on every idle core."""
