"""Lays what an engine drew over the plate."""
