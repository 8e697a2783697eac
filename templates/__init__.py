"""The jinja2 templates that lay out every generated file."""
