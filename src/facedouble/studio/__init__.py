"""The studio: one page in the browser, served by Gradio, that calls the Python API."""

from facedouble.studio.running import serve

__all__ = ["serve"]
