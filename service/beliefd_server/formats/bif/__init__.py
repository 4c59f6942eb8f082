"""BIF, and its close relative dsc."""
