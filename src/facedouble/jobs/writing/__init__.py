"""Keeps rendered segments, so that a stopped job goes on, and puts the outputs in place."""
