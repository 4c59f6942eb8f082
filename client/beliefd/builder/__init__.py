"""Building a network in Python, or converting one from another library."""
