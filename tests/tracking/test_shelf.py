import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facedouble.surface.atlas import atlas
from facedouble.tracking import shelf
from facedouble.tracking.flow import STEP, Step
from facedouble.tracking.glimpse import GLIMPSE
from facedouble.tracking.shelf import Rows, Shelf
from facedouble.tracking.steady import steady


@given(st.slices(12))
def test_rows_are_indexed_like_an_array(part):
    numbers = np.arange(36, dtype=np.float32).reshape(12, 3)
    empty = Rows(Shelf(), np.dtype((np.float32, 3)))
    rows = empty.like(numbers[7:][::-1]).view(np.s_[::-1])
    rows = empty.like(numbers[:7]) + rows
    assert np.array_equal(rows[part], numbers[part]) and np.array_equal(rows[-2], numbers[-2])


def test_steadying_in_chunks_leaves_no_seam(monkeypatch):
    random, frames = np.random.default_rng(0), 700
    glimpses, trust = np.zeros(frames, GLIMPSE), np.ones(frames, np.float32)
    glimpses["mesh"] = atlas().shape * 80 + random.normal(0, 0.5, (frames, 1, 3))
    trust[380:640] = 0.3  # a long doubt, over one of the joins
    still = Step(np.eye(2, 3), np.zeros_like(Step.unknown().slip))
    given = Rows(Shelf(), GLIMPSE).like(glimpses), Rows(Shelf(), STEP).like([still] * (frames - 1)), trust
    (whole,) = steady(*given)
    monkeypatch.setattr(shelf, "CHUNK", 250)
    chunked = np.concatenate(list(steady(*given)))
    assert np.abs(chunked - whole)[:350].max() < 1e-3
    assert np.abs(np.diff(chunked - whole, axis=0)).max() < 0.02
