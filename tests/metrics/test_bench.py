import base64
import csv
import json
import re
import shutil

import cv2
import numpy as np
import pytest
from metrics import changes
from typer.testing import CliRunner

import facedouble
from facedouble.cli.evaluation import app
from facedouble.errors import InputError
from facedouble.metrics.bench import tags
from facedouble.metrics.bench.actors import most_seen
from facedouble.metrics.bench.manifest import read_manifest
from facedouble.metrics.bench.pairing import from_table
from facedouble.metrics.protocols import CINEFACEBENCH
from facedouble.metrics.subject import find_subject

import scenes

AWKWARD = "=1+1 <b onclick=x>&"  # a formula in a spreadsheet, and markup in a page
FRAMES = 3


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    root = tmp_path_factory.mktemp("footage")
    (root / "clips").mkdir(), (root / "faces").mkdir()
    scenes.write_clip(root / "clips" / f"{AWKWARD}.mp4", [changes.shown(0)] * FRAMES)
    changes.sequence(root / "clips" / "frames", [changes.shown(2)] * FRAMES, first=1001)
    scenes.write_clip(root / "clips" / "nobody.mp4", [changes.blank()] * FRAMES)
    for number in (0, 2):
        scenes.save(root / "faces" / f"{number}.png", changes.shown(number, roll=5))
    scenes.save(root / "faces" / "wall.png", changes.blank())
    return root


@pytest.fixture(scope="module")
def bench(footage, recogniser, tmp_path_factory):
    """Built, and then moved away from where it was built."""
    facedouble.bench_build(footage / "clips", footage / "faces", footage / "bench", recogniser=recogniser)
    return (footage / "bench").rename(tmp_path_factory.mktemp("elsewhere") / "bench")


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    """Another tool's results: one untouched, one with a lost frame, one too short and one missing."""
    folder = tmp_path_factory.mktemp("tool")
    scenes.write_clip(folder / f"{AWKWARD}.easy.mp4", [changes.shown(0)] * FRAMES)
    scenes.write_clip(folder / f"{AWKWARD}.hard.mp4", [changes.shown(2), changes.shown(2), changes.blank()])
    scenes.write_clip(folder / "frames.easy.mp4", [changes.shown(2)] * (FRAMES - 1))
    return folder


@pytest.fixture(scope="module")
def run(bench, tool, recogniser, tmp_path_factory):
    output = tmp_path_factory.mktemp("run") / "results"

    def again(**options):
        options = {"engine": "mesh", "results": f"other={tool}", "recogniser": recogniser} | options
        return facedouble.bench_run(bench, output, **options)

    return again


@pytest.fixture(scope="module")
def results(run):
    return run()


def test_each_clip_gets_its_most_and_least_similar_face(bench, footage):
    manifest = read_manifest(bench / "manifest.json")
    assert {case.name: case.face for case in manifest.cases} == {
        f"{AWKWARD}.easy": "faces/0.png",
        f"{AWKWARD}.hard": "faces/2.png",
        "frames.easy": "faces/2.png",
        "frames.hard": "faces/0.png",
    }
    assert [reason.partition(":")[0] for reason in manifest.skipped] == ["faces/wall.png", "clips/nobody.mp4"]
    assert str(footage) not in (bench / "manifest.json").read_text()


def test_without_a_recogniser_the_fix_is_named_and_nothing_is_written(footage, tmp_path):
    with pytest.raises(InputError, match=r"recogniser\.onnx .* --pairs"):
        facedouble.bench_build(footage / "clips", footage / "faces", tmp_path / "bench")
    assert not any(tmp_path.iterdir())


def test_the_commands_build_by_lot_and_run_without_a_recogniser(footage, tmp_path):
    bench, runner = str(tmp_path / "bench"), CliRunner()
    build = ["bench", "build", str(footage / "clips"), "--faces", str(footage / "faces"), "-o", bench]
    build += ["--protocol", "ff++", "--seed", "7", "--json"]
    first = runner.invoke(app, build)
    assert "--overwrite" in str(runner.invoke(app, build).exception)
    assert json.loads(first.stdout) == json.loads(runner.invoke(app, [*build, "--overwrite"]).stdout)

    done = runner.invoke(app, ["bench", "run", bench, "--results", f"{bench}/clips", "-o", str(tmp_path / "results")])
    assert re.search(r"Pose ↓ +0.00", done.stdout)
    assert "No FVD: I3D is not at hand" in done.stdout


def test_a_benchmark_never_replaces_its_inputs_or_other_files(bench, footage, tmp_path):
    with pytest.raises(InputError, match="replace its input"):
        facedouble.bench_build(bench / "clips", bench / "faces", bench, overwrite=True)
    with pytest.raises(InputError, match="no benchmark"):
        facedouble.bench_build(bench / "clips", bench / "faces", footage, overwrite=True)
    with pytest.raises(InputError, match="no run to resume"):
        facedouble.bench_run(bench, footage)
    with pytest.raises(InputError, match="No case could be scored"):
        facedouble.bench_run(bench, tmp_path / "results", results=tmp_path)
    assert not any(tmp_path.iterdir())


def test_failures_are_reported_and_count_against_their_method(results):
    assert {(each.method, each.case) for each in results.failures} == {
        ("other", f"frames.{d}") for d in ("easy", "hard")
    }
    mesh, other = results.tables[0].rows
    assert (mesh.failed, mesh.value("lost_share")) == (0, 0)
    assert (other.failed, other.value("lost_share")) == (2, pytest.approx((0 + 1 / 3 + 1 + 1) / 4))
    assert mesh.average_rank < other.average_rank
    low, high = other.estimates["pose"].interval
    assert low < other.value("pose") < high
    assert [(table.split, table.cases) for table in results.tables[:3]] == [("all", 4), ("easy", 2), ("hard", 2)]


def test_json_and_csv_agree_and_keep_names_as_text(results):
    cases = json.loads((results.output / "results.json").read_text())["cases"]
    rows = list(csv.DictReader((results.output / "results.csv").read_text().splitlines()))
    assert [float(row["pose"]) for row in rows] == [case["pose"] for case in cases]
    assert (cases[0]["clip"], rows[0]["clip"]) == (AWKWARD, f"'{AWKWARD}")


def test_the_report_is_self_contained_and_labelled_with_the_worst_case_first(results, tmp_path):
    page = results.report.read_text(encoding="utf-8")
    assert "<b onclick" not in page
    assert re.findall(r"<h3>(.*?) <", page)[0] == "=1+1 &lt;b onclick=x&gt;&amp;.hard · other"
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == page.count("<svg") == 6
    for source in sources:
        (tmp_path / "saved.jpg").write_bytes(base64.b64decode(source.removeprefix("data:image/jpeg;base64,")))
        assert facedouble.verify(tmp_path / "saved.jpg").label
    assert facedouble.verify(results.report).label


def test_a_second_run_does_only_what_is_missing_or_changed(results, run, tool):
    def stamps():
        return {file.relative_to(records).as_posix(): file.stat().st_mtime_ns for file in records.glob("*/*.json")}

    records = results.output / "records"
    before = stamps()
    (records / "mesh" / "frames.easy.score.json").write_text('{"cut short')
    scenes.write_clip(tool / "frames.easy.mp4", [changes.shown(2)] * FRAMES)
    again = run()
    redone = {name for name, stamp in stamps().items() if before.get(name) != stamp}
    assert redone == {"mesh/frames.easy.score.json", "other/frames.easy.score.json"}
    assert again.tables[0].rows[0].estimates == results.tables[0].rows[0].estimates
    assert len(again.failures) == 1


def test_a_changed_clip_is_left_out_for_all_methods(bench, tool, tmp_path):
    copy = shutil.copytree(bench, tmp_path / "bench")
    (copy / "clips" / "frames" / "1003.png").unlink()
    found = facedouble.bench_run(copy, tmp_path / "results", results=tool)
    assert (list(found.skipped), found.failures) == (["frames.easy", "frames.hard"], [])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "format is 2"),
        ('"faces/0.png"', '"../0.png"', "cases.0.face: .* not a path inside"),
        ('"frames.easy"', '"../easy"', "can't be a file's name"),
        ('"frames.easy"', '"frames.hard"', "used twice"),
        ('"clip": "frames"', '"clip": "other"', "no clip is named"),
        ("{", "", "not JSON"),
    ],
)
def test_a_faulty_manifest_is_explained(bench, tmp_path, old, new, cause):
    (tmp_path / "manifest.json").write_text((bench / "manifest.json").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_manifest(tmp_path / "manifest.json")


@pytest.mark.parametrize("engine", ["mesh@0", "unheard_of", ["mesh", "mesh"]])
def test_a_wrong_engine_is_found_before_any_work(bench, tmp_path, engine):
    with pytest.raises(InputError):
        facedouble.bench_run(bench, tmp_path / "results", engine=engine)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["x.png\ta.mp4\n", "\ufeffclip;face\r\n\r\na; x\r\n", '"clips\\a.mp4","x.png",\n'])
def test_a_table_of_pairs_is_read_as_people_save_it(tmp_path, text):
    table, clips, faces = tmp_path / "pairs.csv", {"a": tmp_path / "a.mp4"}, [tmp_path / "x.png"]
    table.write_text(text, encoding="utf-8")
    assert from_table(table, clips, faces) == {"a": [(faces[0], None)]}
    table.write_text(text + "a.mp4\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"line \d: no face"):
        from_table(table, clips, faces)


def covered():
    return cv2.rectangle(changes.shown(), (170, 185), (260, 260), (30, 60, 160), -1)


@pytest.mark.parametrize(
    ("tag", "frames"),
    [
        (None, lambda: [changes.shown()] * 4),
        ("light", lambda: [changes.lit(np.array([0.6, 0.8, 1.0]))] * 4),
        ("pose", lambda: [changes.turned(pitch=35)] * 4),
        ("occlusion", lambda: [covered()] * 4),
        ("expression", lambda: [changes.shown()] * 3 + [changes.pushed([61, 291], [(0, 0.22)] * 2, reach=0.35)] * 2),
        ("length", lambda: [changes.shown()] * 6),
    ],
)
def test_a_clip_is_tagged_with_what_makes_it_hard(tmp_path, workshop, monkeypatch, tag, frames):
    monkeypatch.setattr(tags, "LONG_SECONDS", 5 / scenes.RATE)
    subject = find_subject(scenes.write_clip(tmp_path / "clip.mp4", frames()), most_seen, CINEFACEBENCH, workshop)
    assert tags.tags_of(subject, workshop.cover) == ([tag] if tag else [])
