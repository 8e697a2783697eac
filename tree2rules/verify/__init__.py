"""Running exports for real, and comparing them with the model."""
