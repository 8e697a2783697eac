"""The lark grammar of the rule language."""
