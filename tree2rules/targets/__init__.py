"""A model lowered to a neutral program, and that program spelt in each language."""
