"""From columns of values to states: domains, bins and blanks."""
