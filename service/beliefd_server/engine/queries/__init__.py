"""One module for each kind of question about a static network."""
