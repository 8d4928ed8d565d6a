import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from metrics import changes

import facedouble
from facedouble.errors import InputError
from facedouble.metrics.video_networks import LENGTH, SIZE, Dinov2, I3d

import scenes

FIXED_KEYS = ("id_similarity", "expression", "light", "gaze", "pose", "shape", "vidd")


@pytest.fixture(scope="module")
def still_clip(tmp_path_factory):
    return changes.sequence(tmp_path_factory.mktemp("still") / "plate", [changes.shown()] * 3, first=1001)


def write_i3d(path, frames=LENGTH):
    """A network with I3D's interface, which gives each channel's mean."""
    text = f"""<ir_version: 8, opset_import: ["": 13]>
        i3d (float[batch, 3, {frames}, {SIZE}, {SIZE}] video) => (float[batch, 3] features) {{
            features = ReduceMean<axes = [2, 3, 4], keepdims = 0>(video)
        }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def test_the_command_gives_the_fixed_keys_and_reasons_without_torch(still_clip, portrait):
    script = "import sys; from facedouble.cli import main\n"
    script += "try: main()\nfinally: print('torch' in sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "evaluate", still_clip, still_clip, "--face", portrait, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    found = json.loads(done.stdout)
    assert [key for key in FIXED_KEYS if found[key] is None] == ["id_similarity", "vidd"]
    assert "recogniser.onnx" in found["missing"]["id_similarity"]
    assert (found["format"], found["span"], found["pose"]) == (1, [1001, 1003], 0)
    assert done.stderr.endswith("False\n")


def test_a_real_swap_is_nearer_the_portrait_and_keeps_the_performance(plate, portrait, recogniser, tmp_path):
    swapped = facedouble.swap(plate, portrait, tmp_path / "out.mp4").output
    before, after = (
        facedouble.evaluate(plate, clip, portrait, protocol="FF++", recogniser=recogniser) for clip in (plate, swapped)
    )
    assert after.values["id_similarity"] > before.values["id_similarity"] + 0.02
    assert after.values["actor_similarity"] < before.values["actor_similarity"] - 0.02
    assert 0 < after.values["pose"] < 5
    assert (after.frames, after.values["vidd"]) == (10, None)
    assert "consecutive" in after.missing["vidd"]


def test_a_still_and_a_made_up_face_can_be_scored(tmp_path, recogniser):
    still = scenes.save(tmp_path / "still.png", changes.shown())
    swapped = facedouble.swap(still, "synthetic:3").output
    score = facedouble.evaluate(still, swapped, "synthetic:3", recogniser=recogniser)
    assert set(score.missing) == {"id_similarity", "id_retrieval", "vidd", "flicker"}
    assert score.values["shape"] < facedouble.evaluate(still, still, "synthetic:3").values["shape"]


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (lambda: [changes.shown()] * 2, "length is 2 frames, but .* is 3"),
        (lambda: [changes.shown()] * 5, "length is 5 frames, but .* is 3"),
        (lambda: [changes.shown()[:300]] * 3, "size is 320×300, but .* is 320×320"),
        (lambda: [changes.blank()] * 3, "no face was found"),
    ],
)
def test_a_swap_that_does_not_fit_its_plate_is_named(still_clip, portrait, tmp_path, frames, cause):
    with pytest.raises(InputError, match=f"odd: .*{cause}"):
        facedouble.evaluate(still_clip, changes.sequence(tmp_path / "odd", frames()), portrait)


def test_a_plate_without_a_face_is_named(still_clip, portrait, tmp_path):
    with pytest.raises(InputError, match="empty: no face"):
        facedouble.evaluate(changes.sequence(tmp_path / "empty", [changes.blank()] * 3), still_clip, portrait)


def test_only_the_chosen_actor_is_scored(portrait, tmp_path):
    both = scenes.scene((480, 240), (0, (120, 120), 1), (1, (360, 120), 1))
    dimmed = np.hstack([both[:, :240], both[:, 240:] // 2])
    plate, swapped = scenes.save(tmp_path / "plate.png", both), scenes.save(tmp_path / "swapped.png", dimmed)
    first, second = (facedouble.evaluate(plate, swapped, portrait, who=who).values["light"] for who in (1, 2))
    assert first < 0.01 < 0.5 < second
    with pytest.raises(InputError, match="one at a time"):
        facedouble.evaluate(plate, swapped, portrait, who="all")


def test_vfhq_fs_needs_only_the_first_64_frames(portrait, tmp_path):
    frames = [changes.shown()] * 2 + [changes.blank()] * 62 + [changes.shown()] * 3
    plate, swapped = (scenes.write_clip(tmp_path / f"{count}.mp4", frames[:count]) for count in (67, 64))
    assert facedouble.evaluate(plate, swapped, portrait, protocol="vfhq-fs").span == (0, 1)


def test_a_folder_gets_fvd_and_a_missing_swap_counts_against_it(portrait, tmp_path, monkeypatch):
    plates, swaps = tmp_path / "plates", tmp_path / "swaps"
    plates.mkdir(), swaps.mkdir()
    for name in ("a", "b"):
        scenes.write_clip(plates / f"{name}.mp4", [changes.shown()] * LENGTH)
        scenes.write_clip(swaps / f"{name}.swapped.mkv", [changes.lit(0.7)] * LENGTH)
    scenes.write_clip(plates / "unswapped.mp4", [changes.shown()] * 2)
    (plates / "broken.mp4").write_bytes(b"not a video")
    models = shutil.copytree(os.environ["FACEDOUBLE_MODELS"], tmp_path / "models")
    write_i3d(models / "i3d.onnx")
    monkeypatch.setenv("FACEDOUBLE_MODELS", str(models))

    found = facedouble.evaluate(plates, swaps, portrait)
    assert (list(found.clips), list(found.failed), list(found.skipped)) == (["a", "b"], ["unswapped"], ["broken"])
    assert found.values["lost_share"] == pytest.approx(1 / 3)
    dimming = 0.3 * changes.shown().mean(axis=(0, 1)) / 127.5
    assert found.values["fvd"] == pytest.approx(np.square(dimming).sum(), rel=0.3)
    assert found.values["dinov2_frechet"] is None


def test_an_i3d_of_another_shape_is_refused(tmp_path):
    with pytest.raises(InputError, match="it takes"):
        I3d(write_i3d(tmp_path / "i3d.onnx", frames=10))


def test_dinov2_loads_from_safetensors_and_sees_the_order_of_frames(tmp_path):
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    config = transformers.Dinov2Config(hidden_size=64, num_attention_heads=1, num_hidden_layers=1, image_size=518)
    transformers.Dinov2Model(config).save_pretrained(tmp_path)
    network, again = (Dinov2(tmp_path / "model.safetensors") for _ in range(2))
    fade = np.stack([changes.lit(gain)[:SIZE, :SIZE] for gain in np.linspace(0.2, 1, LENGTH)])
    steady, jumpy = network(fade), network(fade[[0] * 5 + [15] * 5 + [5] * 5 + [10]])
    assert np.array_equal(steady, again(fade))
    assert jumpy[:64] == pytest.approx(steady[:64], abs=1e-4)
    assert jumpy[64:].sum() > 1.3 * steady[64:].sum()
    assert network.metric.key != "fvd"
