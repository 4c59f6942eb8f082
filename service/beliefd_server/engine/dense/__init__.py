"""Variable elimination on dense tables: running a plan forwards, backwards and over rows."""
