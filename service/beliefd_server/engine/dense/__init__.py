"""Running a plan on numbers."""
