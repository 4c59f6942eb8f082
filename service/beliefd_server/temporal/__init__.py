"""Sequences: filtering, smoothing, paths, samples and Baum-Welch on dynamic networks."""
