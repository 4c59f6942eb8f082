"""One module for each command: `next_test.py` holds `next_test`, which is `beliefd next-test`."""
