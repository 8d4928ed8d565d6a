"""The invisible mark on every new face: its pattern, and the statistic that finds it again."""
