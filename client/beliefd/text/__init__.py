"""Comparing names, and writing names and numbers for people to read."""
