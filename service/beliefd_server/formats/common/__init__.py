"""What the readers and writers of model files share."""
