import shutil

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from scipy.spatial.transform import Rotation
from skimage import data

import facedouble
from facedouble import InputError
from facedouble.engines.mesh import MeshEngine
from facedouble.keyframing.choice import choose
from facedouble.surface.atlas import atlas
from facedouble.tracking.track import Track

from scenes import framed, frames_of, identity, person, save, write_clip

SIZE, FRAMES = (400, 320), 21
CHEEK = np.array([-42, 12])  # from the middle of the face


def at(number):
    return np.array([150 + 5 * number, 160])


def shot(who):
    return [framed(person(who), SIZE, at(number), 1.8) for number in range(FRAMES)]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "in.mp4", shot(0), crf=10)


@pytest.fixture(scope="module")
def written(clip, portrait):
    return facedouble.keyframes(clip, portrait, keyframe_interval=10)


@pytest.fixture(scope="module")
def plain(clip, portrait):
    return frames_of(facedouble.swap(clip, portrait, keyframe_interval=10, lossless=True).output).astype(int)


@pytest.fixture
def keys(written, tmp_path):
    return shutil.copytree(written.output, tmp_path / "keys")


@pytest.fixture
def swap(clip, portrait, tmp_path):
    def swap(plate=clip, face=portrait, **options):
        report = facedouble.swap(plate, face, tmp_path / "out.mp4", keyframe_interval=10, lossless=True, **options)
        return frames_of(report.output).astype(int)

    return swap


def paint(keys, number):
    """A blue spot on the cheek."""
    file = keys / f"{number:06d}.png"
    save(file, cv2.circle(frames_of(file)[0], at(number) + CHEEK, 8, (60, 80, 200), -1))


def blueness(frames):
    """Of the painted spot, on each frame."""
    spots = [
        frame[y - 3 : y + 4, x - 3 : x + 4]
        for frame, (x, y) in zip(frames, [at(n) + CHEEK for n in range(FRAMES)], strict=True)
    ]
    return np.array([(spot[..., 2] - spot[..., 0]).mean() for spot in spots])


def test_keyframes_are_whole_labelled_frames_named_by_number(written, plain):
    assert sorted(file.name for file in written.output.iterdir()) == ["000000.png", "000010.png", "000020.png"]
    assert np.abs(frames_of(written.output / "000010.png")[0] - plain[10]).mean() < 1
    assert facedouble.verify(written.output).label


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
def test_keyframes_handed_back_unchanged_change_nothing(swap, keys, plain, suffix):
    for file in list(keys.iterdir()):
        picture = Image.open(file).copy()
        file.unlink()
        picture.save(file.with_suffix(suffix), **({"quality": 95} if suffix == ".jpg" else {}))
    assert np.array_equal(swap(keyframes=keys), plain)


def test_paint_on_the_only_keyframe_sticks_to_the_skin_throughout(swap, keys, plain):
    paint(keys, 10)
    for name in ("000000.png", "000020.png"):
        (keys / name).unlink()
    after = swap(keyframes=keys)
    assert blueness(after).min() > 100 > 0 > blueness(plain).max()
    assert (np.abs(after - plain).max(axis=3) > 10).sum(axis=(1, 2)).max() < 500  # the spot, and no more


def test_paint_fades_towards_keyframes_without_it(swap, keys, plain):
    paint(keys, 10)
    added = blueness(swap(keyframes=keys)) - blueness(plain)
    assert added[[0, 20]] == pytest.approx(0, abs=1)
    assert (np.diff(added[:11]) > 0).all()
    assert (np.diff(added[10:]) < 0).all()


def test_a_copy_saved_beside_the_original_is_the_one_meant(swap, keys):
    original = (keys / "000010.png").read_bytes()
    paint(keys, 10)
    Image.open(keys / "000010.png").save(keys / "000010 copy.tif")
    (keys / "000010.png").write_bytes(original)
    (keys / "Thumbs.db").write_bytes(b"x")
    assert blueness(swap(keyframes=keys))[10] > 100


def test_paint_goes_behind_what_passes_in_front(swap, portrait, tmp_path):
    frames = shot(0)
    x = at(15)[0] + CHEEK[0]
    for frame in frames[14:17]:
        frame[:, x - 20 : x + 20] = data.coffee()[:320, 500:540]
    clip = write_clip(tmp_path / "in.mp4", frames, crf=10)
    keys = facedouble.keyframes(clip, portrait, keyframe_interval=100).output
    paint(keys, 0)
    after = swap(clip, keyframes=keys)
    assert blueness(after)[20] > 100
    assert np.abs(after - frames_of(clip))[15, :, x - 16 : x + 16].max() < 10


def foreign(folder, tint=(1, 1, 1)):
    folder.mkdir(exist_ok=True)
    for number in (0, 20):
        save(folder / f"{number}.jpg", (shot(4)[number] * np.array(tint)).astype("u1"))
    return folder


@pytest.mark.parametrize("with_face", [False, True])
def test_another_tools_keyframes_carry_their_face_through_the_shot(swap, portrait, recogniser, tmp_path, with_face):
    after = swap(face=portrait if with_face else None, keyframes=foreign(tmp_path / "keys"))
    line_up = np.stack([identity(recogniser, person(number)) for number in (0, 1, 4)])
    assert (line_up @ identity(recogniser, after[10].astype("u1"))).argmax() == 2
    face = np.s_[110:220, 150:250]
    assert (
        np.abs(after[10] - shot(4)[10])[face].mean() < 0.5 * np.abs(shot(0)[10].astype(int) - shot(4)[10])[face].mean()
    )


def test_a_blue_cast_on_grayscale_keyframes_tints_nothing(swap, clip, recogniser, tmp_path):
    after = swap(face=None, keyframes=foreign(tmp_path / "keys", (0.6, 0.75, 1)), grayscale_keyframes=True)[10]
    colours = [frame[120:210, 160:240].mean(axis=(0, 1)) for frame in (after, frames_of(clip)[10])]
    assert colours[0] / colours[0].sum() == pytest.approx(colours[1] / colours[1].sum(), abs=0.005)
    result = identity(recogniser, after.astype("u1"))
    assert result @ identity(recogniser, person(4)) > result @ identity(recogniser, person(0))


def test_a_function_can_be_the_editor(swap, clip):
    def darken_the_nose(picture, portrait):
        assert picture.shape == portrait.shape == (512, 512, 3)
        return cv2.circle(picture, (256, 295), 14, (20, 20, 20), -1)

    change = (frames_of(clip) - swap(editor=darken_the_nose)).mean(axis=3)
    for number in (0, 5, 15):
        rows, columns = np.nonzero(change[number] > 80)
        assert [columns.mean(), rows.mean()] == pytest.approx(at(number) + np.array([0, 8]), abs=10)


def onnx_file(path, nodes, inputs, output, constants):
    values = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in (*inputs.items(), output)
    ]
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = helper.make_graph([helper.make_node(*node) for node in nodes], "small", values[:-1], values[-1:], tensors)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


def test_an_inswapper_style_file_gets_the_mapped_unit_embedding(swap, clip, tmp_path):
    """This one dims the face by half the embedding's first number, which only the right recipe makes 1."""
    emap = np.zeros((512, 512), "f4")
    emap[7, 0] = 3
    editor = onnx_file(
        tmp_path / "swapper.onnx",
        [("MatMul", ["source", "first"], ["gain"]), ("Mul", ["target", "gain"], ["output"])],
        {"target": [1, 3, 128, 128], "source": [1, 512]},
        ("output", [1, 3, 128, 128]),
        {"first": np.eye(512, 1, dtype="f4") / 2, "emap": emap},
    )
    with pytest.raises(InputError, match=r"w600k_r50\.onnx"):
        swap(editor=editor)
    onnx_file(
        tmp_path / "w600k_r50.onnx",
        [("ReduceL2", ["input"], ["size"]), ("Flatten", ["size"], ["flat"]), ("Mul", ["flat", "axis"], ["embedding"])],
        {"input": [1, 3, 112, 112]},
        ("embedding", [1, 512]),
        {"axis": np.eye(512, dtype="f4")[7:8]},
    )
    middle = np.s_[5, 145:175, 160:190]
    assert swap(editor=editor)[middle].mean() / frames_of(clip)[middle].mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("name", "picture", "cause"),
    [
        ("000005.png", lambda: shot(0)[5][:300], "size is 400×300, but the plate's is 400×320"),
        ("000021.png", lambda: shot(0)[20], "past the plate's frames 0 to 20"),
        ("000005.png", lambda: np.full((320, 400, 3), 99, "u1"), "has no face"),
        ("final.png", lambda: shot(0)[5], "named by its frame number"),
    ],
)
def test_a_bad_keyframe_names_its_cause(swap, keys, tmp_path, name, picture, cause):
    save(keys / name, picture())
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        swap(keyframes=keys)
    assert [file.name for file in tmp_path.iterdir()] == ["keys"]


def test_an_engine_that_takes_no_keyframes_refuses_them(swap, keys, monkeypatch):
    monkeypatch.setattr(MeshEngine, "takes_keyframes", False)
    with pytest.raises(InputError, match="takes no keyframes"):
        swap(keyframes=keys)


def test_writing_keyframes_never_overwrites_an_artists_work(clip, portrait, keys):
    with pytest.raises(InputError, match="already exists"):
        facedouble.keyframes(clip, portrait, keys)


def turning(yaws, light=None):
    meshes = [Rotation.from_euler("y", yaw, degrees=True).apply(atlas().shape) * 80 for yaw in yaws]
    light = np.zeros((len(yaws), 12)) + (0 if light is None else np.array(light)[:, None])
    return Track(100, np.array(meshes, "f4"), np.ones(len(yaws)), light)


def test_keyframes_follow_a_turn_but_only_within_thirty_degrees():
    assert choose(turning(np.arange(90) * 1.4 - 60)) == [122, 133, 144, 155]


def test_a_change_of_light_calls_for_a_keyframe_and_so_does_time():
    assert choose(turning([0] * 200, [0] * 30 + [1] * 170)) == [100, 130, 210, 290]


def test_a_shot_wholly_in_profile_gets_its_most_frontal_frames():
    assert choose(turning(np.linspace(80, 50, 40))) == [130]


def test_a_fixed_interval_ignores_the_face():
    assert choose(turning([70] * 170), interval=80) == [100, 180, 260]
