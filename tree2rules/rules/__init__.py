"""The logic of rules, without data: reading, writing, compiling and searching them."""
