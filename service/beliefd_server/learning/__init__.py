"""Learning networks from data: their tables, hidden variables and structure."""
