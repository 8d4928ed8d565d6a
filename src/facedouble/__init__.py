"""Video face replacement."""
