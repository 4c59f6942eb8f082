"""How well a model, or a way of learning one, predicts a variable."""
