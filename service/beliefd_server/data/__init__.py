"""Tables of cases: their columns, and the files that hold them."""
