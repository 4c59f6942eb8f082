"""The compiled model, the evidence on it, and running a plan on both."""
