"""Mini-bucket elimination: bounds that guide search and importance sampling."""
