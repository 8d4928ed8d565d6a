import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facedouble.engines.livingswap.schedule import Anchor, chunks, stretch

LONGEST = st.integers(1, 20).map(lambda k: 4 * k + 1)


@st.composite
def shots(draw):
    anchors = [Anchor.ANY] * draw(st.integers(1, 400))
    for kind in (Anchor.CHOSEN, Anchor.SUPPLIED):
        for number in draw(st.sets(st.integers(0, len(anchors) - 1), max_size=30)):
            anchors[number] = kind
    return anchors


def schedule(anchors, longest):
    return list(chunks(range(len(anchors)), anchors.__getitem__, longest))


@given(shots(), LONGEST)
def test_each_frame_is_delivered_once_and_chunks_join_on_a_frame(anchors, longest):
    found = schedule(anchors, longest)
    assert found[0][:1] + [number for chunk in found for number in chunk[1:]] == list(range(len(anchors)))
    assert all(before[-1] == after[0] for before, after in itertools.pairwise(found))
    assert all(min(2, len(anchors)) <= len(chunk) <= longest for chunk in found)


@given(shots(), LONGEST)
def test_chunks_end_on_keyframes_where_they_can(anchors, longest):
    for chunk in schedule(anchors, longest):
        assert Anchor.SUPPLIED not in anchors[chunk[0] + 1 : chunk[-1]]
        if anchors[chunk[-1]] == Anchor.ANY and chunk[-1] != len(anchors) - 1:
            assert len(chunk) == longest
            assert Anchor.CHOSEN not in anchors[chunk[0] + longest // 2 + 1 : chunk[-1]]


@given(st.lists(st.sampled_from([Anchor.ANY, Anchor.CHOSEN]), min_size=1, max_size=300), LONGEST)
def test_chosen_keyframes_that_are_too_near_never_double_the_work(anchors, longest):
    assert all(len(chunk) > longest // 2 for chunk in schedule(anchors, longest)[:-1])


def test_the_papers_interval_gives_the_papers_chunks():
    anchors = [Anchor.ANY if number % 80 else Anchor.CHOSEN for number in range(200)]
    assert [(chunk[0], chunk[-1]) for chunk in schedule(anchors, 81)] == [(0, 80), (80, 160), (160, 199)]


def test_an_endless_shot_is_read_only_a_chunk_ahead():
    frames = itertools.count()
    third = next(itertools.islice(chunks(frames, lambda _: Anchor.ANY, 81), 2, None))
    assert next(frames) == third[-1] + 2


@given(st.data(), LONGEST)
def test_any_length_stretches_to_what_the_vae_takes_and_back(data, longest):
    count = data.draw(st.integers(1, longest))
    shown, taken = stretch(count, longest)
    assert len(shown) % 4 == 1 and len(shown) <= longest
    assert (taken[0], taken[-1]) == (0, len(shown) - 1)
    assert shown[taken].tolist() == list(range(count))
    assert set(np.diff(shown)) <= {0, 1}
