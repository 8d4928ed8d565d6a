from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import cv2
import numpy as np
import pytest
import torch
from hifivfs import fittings

from facedouble import InputError
from facedouble.diffusion import squares
from facedouble.engines.hifivfs.coders import pixels_of
from facedouble.engines.hifivfs.engine import face_in
from facedouble.engines.hifivfs.recognition import FrozenRecogniser, aligned, alignments
from facedouble.engines.hifivfs.small_recogniser import fit_recogniser
from facedouble.media import frame_from_array
from facedouble.surface import landmarks
from facedouble.tracking.recogniser import OnnxRecogniser, aligned_window, head_picture, unit
from facedouble.tracking.window import Window

import scenes

CPU = torch.device("cpu")


def fitted():
    return fit_recogniser(torch.rand(6, 3, 3, 112, 112, generator=torch.Generator().manual_seed(0)) * 2 - 1)


@pytest.mark.parametrize("make", [lambda: fittings.recogniser_file(128), lambda: fittings.recogniser_file(512), fitted])
def test_it_gives_what_onnx_runtime_gives_and_passes_gradients(tmp_path, make):
    (path := tmp_path / "recogniser.onnx").write_bytes(make())
    pictures = np.random.default_rng(0).integers(256, size=(2, 112, 112, 3), dtype=np.uint8)
    faces = pixels_of(pictures, CPU).requires_grad_()
    identity = FrozenRecogniser(path.read_bytes(), path, CPU)(faces)
    expected = [unit(embedding) for embedding in map(OnnxRecogniser(path), pictures)]
    np.testing.assert_allclose(identity.embedding.detach(), expected, atol=1e-4)
    assert identity.detail.shape[2:] == (7, 7)
    assert torch.autograd.grad(identity.embedding[0, 0], faces)[0][0].any()


@pytest.mark.parametrize(
    ("file", "cause"),
    [(fittings.recogniser_file(512, "Elu"), "Elu"), (b"no", "no 7 × 7 map")],
    ids=["operator", "junk"],
)
def test_a_file_that_it_cannot_run_is_named(file, cause):
    with pytest.raises(InputError, match=f"mine.onnx: .*{cause}"):
        FrozenRecogniser(file, "mine.onnx", CPU)


@pytest.mark.parametrize("roll", [0, 20])
def test_squares_and_portraits_are_aligned_as_the_rest_of_the_product_aligns(roll):
    picture = scenes.scene((256, 256), (1, (128, 128), 1.0, roll))
    frame, mesh = frame_from_array(picture), scenes.mesh_of(picture)
    window = Window(128, 135, squares.SIDE * float(landmarks.eye_distance(mesh)))
    square = aligned(
        pixels_of(window.cut(frame, 128)[None], CPU), alignments(squares.draw_pose(mesh, window, 128)[None])
    )
    expected = aligned_window(mesh).cut(frame, 112)
    for face in ((square[0].permute(1, 2, 0).numpy() + 1) * 127.5, face_in(head_picture(frame, mesh))):
        flow = cv2.calcOpticalFlowFarneback(
            expected[..., 1], face[..., 1].astype(np.uint8), None, 0.5, 2, 21, 3, 5, 1, 0
        )
        assert np.linalg.norm(flow[40:100, 30:82], axis=2).mean() < 3  # pixels, where the eyes are 35 apart
