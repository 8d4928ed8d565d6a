"""Streams frames past the engine's takes, and keeps account of what was drawn."""
