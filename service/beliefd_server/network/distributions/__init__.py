"""One module for each kind of distribution. `base.py` says what a kind must provide."""
