"""MPE and marginal MAP beyond plain elimination: the top k, and branch and bound."""
