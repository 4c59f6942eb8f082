"""Learning tables, by counting or by expectation-maximisation."""
