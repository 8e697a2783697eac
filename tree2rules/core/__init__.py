"""What a model is, and the one evaluator that answers for it."""
