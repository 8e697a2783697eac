"""The compiled inner loops of learning. They fill arrays that their callers own."""
