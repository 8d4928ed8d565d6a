import ast
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import skimage.data

from facedouble.errors import ModelError, RefusedError
from facedouble.provenance import Guard, guard

MEDIA = Path(__file__).parents[3] / "shared" / "media"
MARGIN = 0.05


@pytest.fixture(scope="module")
def real_guard():
    return Guard()


@pytest.fixture(scope="module")
def class_names(real_guard):
    return ast.literal_eval(real_guard._detector.get_modelmeta().custom_metadata_map["names"])


def test_the_refused_classes_are_the_models_explicit_ones(class_names):
    parts = ("BUTTOCKS", "FEMALE_BREAST", "FEMALE_GENITALIA", "ANUS", "MALE_GENITALIA")
    assert [class_names[index] for index in guard.EXPLICIT_CLASSES] == [f"{part}_EXPOSED" for part in parts]


def test_the_real_detector_refuses_what_it_is_told_to(real_guard, class_names, monkeypatch):
    """A face stands in for explicit material, which shows that the detector sees what it is fed."""
    real_guard.check(skimage.data.astronaut(), "her.jpg")
    monkeypatch.setattr(guard, "EXPLICIT_CLASSES", [index for index, name in class_names.items() if "FACE" in name])
    real_guard.check(skimage.data.rocket(), "rocket.jpg")
    with pytest.raises(RefusedError, match=r"^her\.jpg: refused[^\n]*$"):
        real_guard.check(skimage.data.astronaut(), "her.jpg")


def test_the_threshold_itself_is_refused(real_guard, monkeypatch):
    monkeypatch.setattr(guard, "explicit_score", lambda *_: guard.THRESHOLD)
    with pytest.raises(RefusedError, match="frame 25"):
        real_guard.check(np.zeros((8, 8, 3), np.uint8), "shot.mov, frame 25")


@pytest.mark.parametrize(
    ("shape", "fed"),
    [((1080, 1920), (192, 320)), ((320, 180), (320, 192)), ((1, 1), (320, 320)), ((1, 999), (32, 320))],
)
def test_any_size_is_fed_as_padded_bgr(real_guard, shape, fed):
    red = np.full((*shape, 3), (255, 0, 0), np.uint8)
    blob = guard.network_input(red)
    assert blob.shape == (1, 3, *fed)
    np.testing.assert_allclose(blob[0, :, 0, 0], [0, 0, 1])
    real_guard.check(red, "red.png")


def test_a_picture_on_another_scale_does_not_pass_unseen(real_guard):
    with pytest.raises(ValueError, match="uint8"):
        real_guard.check(skimage.data.astronaut() / 255, "her.exr")


@pytest.mark.parametrize("content", [None, b"another model"])
def test_a_missing_or_altered_model_stops_the_run(tmp_path, monkeypatch, content):
    monkeypatch.setenv("FACEDOUBLE_MODELS", str(tmp_path))
    monkeypatch.setenv("FACEDOUBLE_CACHE", str(tmp_path / "cache"))
    if content:
        (tmp_path / "320n.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"320n\.onnx"):
        Guard()


def harmless_pictures():
    yield skimage.data.astronaut()
    for file in (*MEDIA.glob("portraits/*"), *MEDIA.glob("gallery/*")):
        if (picture := cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)) is not None:
            yield picture
    for clip in MEDIA.glob("clips/*"):
        with av.open(clip) as container:
            next_second = 0
            for frame in container.decode(video=0):
                if frame.time >= next_second:
                    next_second = int(frame.time) + 1
                    yield frame.to_ndarray(format="rgb24")


@pytest.mark.skipif(not MEDIA.is_dir(), reason="needs the sample footage in ../shared/media")
def test_the_threshold_leaves_a_margin_over_harmless_footage(real_guard):
    scores = [guard.explicit_score(real_guard._detector, picture) for picture in harmless_pictures()]
    print(f"{len(scores)} pictures, highest score {max(scores):.3f}")
    assert max(scores) < guard.THRESHOLD - MARGIN
