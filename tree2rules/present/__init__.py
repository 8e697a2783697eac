"""Pictures, and the page for reviewers."""
