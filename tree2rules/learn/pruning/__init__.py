"""Ways to cut a tree back."""
