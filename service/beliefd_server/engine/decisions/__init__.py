"""Influence diagrams, solved exactly by backward induction over variable elimination plans."""
