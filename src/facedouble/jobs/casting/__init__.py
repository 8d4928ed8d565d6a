"""Who gets which face: from a job's options to the parts that are rendered."""
