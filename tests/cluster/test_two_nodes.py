"""The three commands on a real cluster, against the same commands in this process.

Swaps are lossless, since at this size x264's lossy bytes vary from run to run on any machine.
"""

import importlib.util
import itertools
import os
import shutil
import signal
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from livingswap import makings
from long.stopping import Counter, PlugPulledError, names, stop_at
from metrics import changes

import facedouble
from facedouble import FacedoubleError, InputError, RefusedError
from facedouble.cluster import Kit, open_crew
from facedouble.datasets.layout import VIDEOS
from facedouble.jobs.workshop import Workshop
from facedouble.media import open_plate
from facedouble.provenance import guard

import scenes

SIZE = (192, 192)


@pytest.fixture(scope="module")
def three_shots(tmp_path_factory):
    """30 frames, so five segments, of which none begins at a cut."""
    shots = [(0, (70, 90, 110), 80, 10), (1, (200, 180, 60), 120, 11), (0, (20, 30, 20), 70, 9)]
    frames = (
        scenes.scene(SIZE, (person, (x + number, 100), 0.8, number / 2), backdrop=backdrop)
        for person, backdrop, x, count in shots
        for number in range(count)
    )
    return scenes.write_clip(tmp_path_factory.mktemp("shots") / "cuts.mp4", frames)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for person in (0, 1):
        scenes.write_clip(folder / f"person{person}.mp4", makings.acting(person, 17), rate=30000 / 1001)
    (folder / "broken.mp4").write_bytes(b"not a video")
    return folder


@pytest.fixture
def forget_tracks(own_cache):
    return lambda: shutil.rmtree(own_cache / "tracks", ignore_errors=True)


def figures(report):
    return replace(report, output=None, seconds=0, notes=None)


def assert_same_pictures(one, other):
    """But for a last bit of rounding, which the libraries don't promise."""
    gaps = np.abs(scenes.frames_of(one).astype(int) - scenes.frames_of(other))
    assert gaps.max() <= 3 and np.count_nonzero(gaps) < 1e-4 * gaps.size  # one level of chroma is up to three of RGB


def test_a_swap_is_the_same_and_a_killed_worker_costs_only_its_part(
    cluster, three_shots, portrait, forget_tracks, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(three_shots, "cuts.mp4")
    scenes.save(Path("holdout.png"), np.pad(np.full((90, 192, 3), 255, np.uint8), ((0, 102), (0, 0), (0, 0))))

    def swap(name, **options):
        forget_tracks()
        return facedouble.swap(
            "cuts.mp4", portrait, f"{name}/out.mp4", who="all", matte=f"{name}/matte.####.png", holdout="holdout.png",
            lossless=True, **options,
        )  # fmt: skip

    def die_once(task):
        if task == range(12, 18) and not Path("died").exists():
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    cluster.prepare(before=die_once)
    here, there = swap("here"), swap("there", cluster=cluster.address, progress=(counter := Counter()))
    assert len(here.people) == 3 and figures(there) == figures(here)
    assert_same_pictures(there.output, here.output)
    assert names(tmp_path / "there") == names(tmp_path / "here")
    np.testing.assert_equal(*(scenes.frames_of(f"{name}/matte.####.png") for name in ("there", "here")))
    assert facedouble.verify(there.output).label
    assert sorted(cluster.tasks(0)) == ["range(10, 21)", "range(21, 30)"]
    assert sorted(cluster.tasks(1)) == sorted(repr(range(first, first + 6)) for first in (0, 6, 12, 12, 18, 24))
    assert len(cluster.nodes()) == 2 and counter.rendered == 30
    assert caplog.messages.count("A worker was lost, and another takes over its part.") == 1


def test_pairs_are_the_same(cluster, clips, forget_tracks, tmp_path):
    here = facedouble.pairs(clips, tmp_path / "here", size=32)
    forget_tracks()
    there = facedouble.pairs(clips, tmp_path / "there", size=32, cluster=cluster.address)
    assert there.train + there.validation and replace(there, output=None) == replace(here, output=None)
    for sample, kind in itertools.product(here.train, VIDEOS):
        one, other = (scenes.frames_of(sample.video(report.output, kind)).astype(int) for report in (here, there))
        assert np.abs(one - other).mean() <= (kind == "input")  # where the encoder may magnify a last bit
    assert names(there.output) == names(here.output)
    assert facedouble.verify(there.train[0].video(there.output, "input")).label
    assert len(cluster.tasks(0)) == len(cluster.tasks(1)) == 3
    assert open_plate(there.train[0].video(there.output, "truth")).rate == pytest.approx(30000 / 1001)


def test_a_benchmark_scores_the_same(cluster, portrait, tmp_path):
    (tmp_path / "clips").mkdir()
    for person in (0, 1):
        changes.sequence(tmp_path / "clips" / str(person), list(makings.acting(person, 3)))
    (tmp_path / "pairs.csv").write_text("0,face\n1,face\n")
    facedouble.bench_build(tmp_path / "clips", portrait.parent, tmp_path / "bench", pairs=tmp_path / "pairs.csv")
    here = facedouble.bench_run(tmp_path / "bench", tmp_path / "here", fvd=False)
    there = facedouble.bench_run(tmp_path / "bench", tmp_path / "there", fvd=False, cluster=cluster.address)
    assert there.outcomes and not there.failures
    for theirs, ours in zip(there.outcomes, here.outcomes, strict=True):
        assert theirs.case == ours.case and theirs.values == pytest.approx(ours.values, abs=0.02)
    assert len(cluster.tasks(0)) == 2


def test_a_batch_is_shared_by_plates_and_the_guard_refuses_on_a_worker(cluster, clips, tmp_path):
    def take_faces_for_nudity_in_one_plate(task):
        guard.EXPLICIT_CLASSES = [1, 12] if task[0].name == "person1.mp4" else [2, 3, 4, 6, 14]

    cluster.prepare(before=take_faces_for_nudity_in_one_plate)
    batch = facedouble.swap(clips, "synthetic", tmp_path / "out", lossless=True, cluster=cluster.address)
    assert [(failure.plate.name, failure.exit_code) for failure in batch.failed] == [
        ("broken.mp4", InputError.exit_code),
        ("person1.mp4", RefusedError.exit_code),
    ]
    assert len(cluster.tasks(0)) == 2
    assert names(tmp_path) == ["out"] and names(tmp_path / "out") == ["person0.swapped.mp4"]
    alone = facedouble.swap(clips / "person0.mp4", "synthetic", tmp_path / "alone.mp4", lossless=True)
    assert_same_pictures(batch.swapped[0].output, alone.output)


def test_what_goes_wrong_on_a_node_comes_back_as_one_line(cluster, tmp_path, monkeypatch):
    for side in ("ours", "theirs"):
        (tmp_path / side / "out").mkdir(parents=True)
        (tmp_path / side / "plate.mp4").write_text(side)
    monkeypatch.chdir(tmp_path / "ours")

    def refuse(tasks):
        raise RefusedError("plate.mp4: refused")

    cluster.prepare(on_start=lambda: os.chdir("../theirs"))  # the same names, on another disk
    with open_crew(cluster.address, Workshop()) as crew:
        with pytest.raises(InputError, match=r"^\S+plate\.mp4: the node \S+ does not see it.*share.*$"):
            list(crew.share(iter, [1], Kit(reads=[Path("plate.mp4")])))
        with pytest.raises(InputError, match=r"out: the node \S+ does not see it"):
            list(crew.share(iter, [1], Kit(writes=[Path("out")])))
        with pytest.raises(RefusedError, match=r"^plate\.mp4: refused$"):
            list(crew.share(refuse, [1], Kit()))
        with pytest.raises(InputError, match="Make it picklable"):
            list(crew.share(threading.Lock().acquire, [1], Kit()))
    assert names(Path("out")) == []


def test_a_node_with_another_version_is_named(cluster, plate, tmp_path):
    cluster.prepare(on_start=lambda: ("old-node", "facedouble 0.0.1"))
    with pytest.raises(InputError, match=r"The node old-node has facedouble 0\.0\.1, and this machine facedouble"):
        facedouble.swap(plate, "synthetic", tmp_path / "out.mp4", cluster=cluster.address)
    assert names(tmp_path) == []


@pytest.mark.slow
def test_a_stopped_job_goes_on_from_its_finished_segments(cluster, three_shots, tmp_path):
    def swap(name, **options):
        return facedouble.swap(three_shots, "synthetic", tmp_path / name, who="all", lossless=True, **options)

    with pytest.raises(PlugPulledError):
        swap("out.mp4", cluster=cluster.address, progress=stop_at(14))
    resumed = swap("out.mp4", cluster=cluster.address, progress=(counter := Counter()))
    assert counter.rendered == 18
    assert_same_pictures(resumed.output, swap("whole.mp4").output)
    assert names(tmp_path) == ["out.mp4", "whole.mp4"]


@pytest.mark.slow
def test_a_recogniser_an_editor_and_a_colour_space_reach_the_workers(
    cluster, three_shots, portrait, forget_tracks, tmp_path, monkeypatch
):
    import PyOpenColorIO

    class ByColour:
        name, same_person, margin = "by colour", 0.99, 0.005

        def __call__(self, picture):
            return picture[30:90, 30:80].mean(axis=(0, 1))

    config = PyOpenColorIO.Config.CreateFromFile("ocio://studio-config-latest")
    own = config.getColorSpace("ACEScct").__deepcopy__({})
    own.setName("ours")
    own.clearAliases()
    config.addColorSpace(own)
    monkeypatch.chdir(tmp_path)
    Path("show.ocio").write_text(config.serialize())
    monkeypatch.setenv("OCIO", "show.ocio")

    def swap(name, **options):
        forget_tracks()
        return facedouble.swap(
            three_shots, portrait, name, who="all", colorspace="ours", recogniser=ByColour(),
            editor=lambda actor, face: actor // 2 + face // 2, lossless=True, **options,
        )  # fmt: skip

    there, here = swap("there.mp4", cluster=cluster.address), swap("here.mp4")
    assert figures(there) == figures(here)
    assert_same_pictures(there.output, here.output)


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("diffusers"), reason="the diffusion extra is not installed")
def test_livingswap_runs_on_workers(cluster, three_shots, portrait, tmp_path):
    options = {"who": "all", "engine": "livingswap", "checkpoint": makings.checkpoint(), "lossless": True}
    here = facedouble.swap(three_shots, portrait, tmp_path / "here.mp4", **options)
    there = facedouble.swap(three_shots, portrait, tmp_path / "there.mp4", cluster=cluster.address, **options)
    assert figures(there) == figures(here)
    assert_same_pictures(there.output, here.output)


@pytest.mark.slow
def test_a_part_that_kills_every_worker_ends_the_run(cluster):
    cluster.prepare(before=lambda task: os.kill(os.getpid(), signal.SIGKILL))
    with open_crew(cluster.address, Workshop()) as crew, pytest.raises(FacedoubleError, match="3 workers were lost"):
        list(crew.share(iter, [1], Kit()))
    assert len(cluster.tasks(0)) == 3


@pytest.mark.slow
def test_the_work_of_a_whole_lost_node_goes_to_the_others(cluster, tmp_path):
    from facedouble.cluster.node import Node

    def work(tasks):
        for task in tasks:
            if os.environ.get("DOOMED"):
                (tmp_path / "begun").touch()
                os.kill(os.getppid(), signal.SIGKILL)  # the node's scheduler, which this test started
                time.sleep(60)
            while not (tmp_path / "begun").exists():
                time.sleep(0.05)
            yield task

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOOMED", "1")
        third = Node(cores=1, head=cluster.address)
    with third, open_crew(third.address, Workshop()) as crew:
        assert sorted(crew.share(work, range(4), Kit())) == [0, 1, 2, 3]
    assert len(cluster.tasks(0)) == 5
