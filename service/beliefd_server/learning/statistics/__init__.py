"""Scores and independence tests, both read off contingency tables."""
