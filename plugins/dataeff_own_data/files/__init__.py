"""The datasets that read a user's own files."""
