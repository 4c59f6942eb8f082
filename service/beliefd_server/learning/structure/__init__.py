"""Learning a graph, by score search or by the PC algorithm."""
