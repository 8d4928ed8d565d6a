"""Shares a command's tasks out, in this process or over a Ray cluster."""

from facedouble.cluster.crew import Crew, Kit, open_crew

__all__ = ["Crew", "Kit", "open_crew"]
