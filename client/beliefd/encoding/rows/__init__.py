"""Tables of cases, from any data frame library, as dictionary-encoded columns."""
