"""Finds faces and follows them through a plate."""
