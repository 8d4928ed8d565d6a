"""Puts the stages together into the jobs that the API and the commands offer."""
