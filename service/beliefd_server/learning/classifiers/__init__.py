"""Networks learned to predict one column."""
