"""An MPE as a weighted constraint satisfaction problem: the least sum of costs, -ln P."""
