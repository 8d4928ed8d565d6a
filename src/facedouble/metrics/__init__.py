"""Measures any tool's swap against its plate and its portrait. docs/evaluation.md defines each metric."""
