"""Questions of cause and effect: which the model determines, and counterfactuals."""
