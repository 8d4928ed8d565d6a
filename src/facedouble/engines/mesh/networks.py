"""Runs the painter's two networks, which `training/painter` trains on synthetic faces."""

import functools
from pathlib import Path

import cv2
import numpy as np

from facedouble.engines.mesh.planes import face_planes
from facedouble.identity.face import Face
from facedouble.weights.onnx_session import open_session

Reading = dict[str, np.ndarray]  # what the first network made of a face, by the names of the second one's inputs


_network = functools.cache(lambda name: open_session(Path(__file__).with_name(f"{name}.onnx")))


def read_face(face: Face) -> Reading:
    network = _network("face_reader")
    outputs = network.run(None, {"planes": face_planes(face)[None]})
    return {output.name: value for output, value in zip(network.get_outputs(), outputs, strict=True)}


def paint_frame(planes: np.ndarray, state: np.ndarray, reading: Reading) -> tuple[np.ndarray, ...]:
    """Four surface maps, from `frame_planes` and `frame_state`.

    They are the frame's log colour with whatever covers it filled in, the change to that, the share of the frame's
    finer detail that stays, and the share of the portrait's that comes in.
    """
    old, change, kept, added = _network("frame_painter").run(
        None, {"planes": planes[None], "state": state[None], **reading}
    )
    return cv2.merge(tuple(old[0])), cv2.merge(tuple(change[0])), kept[0, 0], added[0, 0]
