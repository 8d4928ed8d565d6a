"""The face as a surface: its landmarks, its pose, its flat map and what faces usually look like on it."""
