"""A CineFaceBench-style benchmark: `building` makes one from a user's footage, and `running` scores methods on it."""
