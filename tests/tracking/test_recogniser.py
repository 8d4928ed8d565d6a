"""The default recogniser's own path, on a quantised copy of SFace, and other files in its place."""

import shutil

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import facedouble
from facedouble import InputError
from facedouble.jobs.workshop import Workshop

from scenes import MEDIA, frames_of, identity, needs_media, person, scene, write_clip


@pytest.fixture
def install(tmp_path, own_cache, monkeypatch):
    """Puts a model where a user would, and returns the recogniser that a job then gets."""
    models = shutil.copytree(own_cache / "models", tmp_path / "models")
    monkeypatch.setenv("FACEDOUBLE_MODELS", str(models))

    def installed(model):
        onnx.save(model, models / "recogniser.onnx")
        return Workshop().recogniser

    return installed


def unscaled(model):
    """As most ArcFace exports are: it takes −1 to 1."""
    scaling = [node for node in model.graph.node if node.op_type in ("Sub", "Mul")]
    for node in scaling:
        node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output))
    return model


def widened(model):
    """As MXNet's ArcFace exports are: 512 wide, and scaling its own input."""
    model.graph.node.append(helper.make_node("Concat", [model.graph.output[0].name] * 4, ["wide"], axis=1))
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("wide", onnx.TensorProto.FLOAT, [1, 512]))
    return model


@pytest.mark.parametrize("export", [unscaled, widened])
def test_any_export_gives_the_same_likenesses(install, sface, export):
    def likenesses(recogniser):
        people = np.stack([identity(recogniser, person(number)) for number in range(3)])
        return people @ people.T

    assert likenesses(install(export(onnx.load(sface)))) == pytest.approx(
        likenesses(install(onnx.load(sface))), abs=0.02
    )


def test_sface_joins_one_person_across_set_ups(install, sface, tmp_path):
    install(onnx.load(sface))
    shots = [((0, (120, 100), 1.0), (70, 90, 110)), ((0, (190, 120), 1.5, 10), (30, 120, 40))]
    frames = [scene((320, 240), head, backdrop=backdrop) for head, backdrop in shots for _ in range(8)]
    roster = facedouble.faces(write_clip(tmp_path / "a.mp4", frames))
    assert len(roster.shots) == 2 and [entry.frames for entry in roster.people] == [[(0, 15)]]


@needs_media
def test_sface_keeps_different_people_apart(install, sface, tmp_path):
    install(onnx.load(sface))
    files = sorted((MEDIA / "portraits").glob("*_age*.jpg"))[::3]
    frames = [cv2.resize(frames_of(file)[0], (320, 320)) for file in files for _ in range(8)]
    assert len(facedouble.faces(write_clip(tmp_path / "a.mp4", frames)).people) == len(files)


def test_one_that_takes_everyone_for_one_person_is_refused(install, sface):
    model = onnx.load(sface)
    scale = next(node for node in model.graph.node if node.op_type == "Mul").input[1]
    tensor = next(tensor for tensor in model.graph.initializer if tensor.name == scale)
    tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) / np.float32(255), scale))
    with pytest.raises(InputError, match=r"recogniser\.onnx: this recogniser can't tell faces apart"):
        install(model)


@pytest.mark.parametrize("shape", [[1, 112, 112, 3], [1, 3, 160, 160], [1, 512]], ids=str)
def test_another_layout_is_refused(install, shape):
    ends = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in ("face", "embedding"))
    graph = helper.make_graph([helper.make_node("Flatten", ["face"], ["embedding"])], "other", *ends)
    graph.input[0].CopyFrom(helper.make_tensor_value_info("face", onnx.TensorProto.FLOAT, shape))
    with pytest.raises(InputError, match=r"recogniser\.onnx: a recogniser must take one 1 × 3 × 112 × 112 picture"):
        install(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8))
