"""The stretches in which a plate is rendered. Each is kept as soon as it is done, and any machine may render it."""

import itertools

SEGMENT_FRAMES = 250  # encoders begin a new group of pictures about this often anyway


def segments_of(numbers: range) -> list[range]:
    """The last takes in a short remainder, as some encoders mistime a stream of a frame or two."""
    starts = numbers[: max(1, len(numbers) - SEGMENT_FRAMES // 2) : SEGMENT_FRAMES]
    return list(itertools.starmap(range, itertools.pairwise([*starts, numbers.stop])))


def may_start_segment(index: int) -> bool:
    """`index` counts from the plate's first frame."""
    return index % SEGMENT_FRAMES == 0
