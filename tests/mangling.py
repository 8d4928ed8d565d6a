"""Hypothesis strategies that change a sound file in one place."""

import json

from hypothesis import strategies as st

_ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 7, 10**30, 0.5, float("nan"), "", "a\nb", "../x", "\udcff", [], [[]], {}]
)


@st.composite
def changed_bytes(draw, whole):
    start = draw(st.integers(0, len(whole)))
    end = draw(st.sampled_from([start, start + 1, len(whole)]))
    return whole[:start] + draw(st.binary(max_size=2) | st.sampled_from([b"7", b"a"])) + whole[end:]


@st.composite
def _changed(draw, value):
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 7))):
        return draw(_ODD_VALUES)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 7)):
        copy[key] = draw(_changed(value[key]))
    else:
        del copy[key]
    return copy


def changed_json(value):
    """One value at any depth is replaced or left out."""
    return _changed(value).map(lambda changed: json.dumps(changed).encode())
