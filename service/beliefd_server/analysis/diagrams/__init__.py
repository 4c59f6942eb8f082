"""Questions to an influence diagram, in its own names."""
