"""Where versions, labels and orders are kept: SQLite or Redis."""
