"""The page to check before publishing."""

import base64
import json
import os
import re
import subprocess
import sys
from fractions import Fraction

import av
import pytest
from hiding.bareness import LEFT, RIGHT, SIZE, pair, plate_of

import facedouble
from facedouble import InputError
from facedouble.jobs.hiding import job
from facedouble.provenance import read_label

from scenes import scene


def figures(page, heading):
    """Each one's caption, and its pictures."""
    section = page.read_text().split(f"<h3>{heading}</h3>")[1].split("<h3>")[0]
    return [
        (re.sub(r"<[^>]*>", "", figure), list(map(base64.b64decode, re.findall(r'base64,([^"]*)', figure))))
        for figure in re.findall(r"<figure.*?</figure>", section, re.DOTALL)
    ]


def is_labelled(jpeg, folder):
    (folder / "picture.jpg").write_bytes(jpeg)
    return read_label(folder / "picture.jpg").valid


def test_the_command_writes_a_private_page_that_labels_only_new_faces(tmp_path):
    words = ["hide", plate_of(tmp_path, [pair()] * 3), "--spare", "2", "--region", "250,0,20,20@1", "--review", "check"]
    done = subprocess.run(
        [sys.executable, "-m", "facedouble", *words, "--json"], cwd=tmp_path, capture_output=True, check=True
    )
    page, report = tmp_path / "check" / "index.html", json.loads(done.stdout)
    assert report["blurred"] == [{"frames": [1, 1], "box": [250, 0, 20, 20], "cause": "region", "person": None}]
    assert not any("UNCHANGED" in note for note in report["notes"])
    assert "This page shows real faces" in page.read_text()
    assert list(page.parent.iterdir()) == [page]
    assert os.name != "posix" or page.stat().st_mode & 0o777 == 0o600
    (spared, real), (swapped, mixed) = figures(page, "Faces most like the original")
    assert re.search(r"Person 2, left alone on 0-2.*likeness 1.00, unchanged", spared, re.DOTALL)
    assert "Person 1 on 0-2" in swapped
    assert "unchanged" not in swapped
    assert [is_labelled(jpeg, tmp_path) for jpeg in (*real, *mixed)] == [False, False, False, True]
    assert ["A region on 1" in caption for caption, _ in figures(page, "Blurs")] == [True]


def test_it_finds_a_face_that_the_job_left_bare(tmp_path, monkeypatch):
    monkeypatch.setattr(job.HidingLedger, "_blur", lambda *_: None)
    report = facedouble.hide(plate_of(tmp_path, [scene(SIZE, (0, RIGHT, 1.1))] * 3), blur=True, review=tmp_path / "r")
    assert any("UNCHANGED FACE" in note for note in report.notes)
    assert 'class="bare"' in (tmp_path / "r" / "index.html").read_text()


def test_it_lists_what_remains_as_text(tmp_path):
    source, plate = plate_of(tmp_path, [scene(SIZE, (0, LEFT, 1.1))] * 3), tmp_path / "a&b.mkv"
    with av.open(source) as clip, av.open(plate, "w") as output:
        output.metadata["title"] = "Safe house"
        video = output.add_stream_from_template(clip.streams.video[0])
        text = output.add_mux_stream("subrip", time_base=Fraction(1, 1000))
        text.metadata["language"] = "fra"
        line = av.Packet(b"Jeanne & 1 < 2")
        line.stream, line.time_base, line.pts, line.dts, line.duration = text, Fraction(1, 1000), 100, 100, 20
        for packet in clip.demux():
            if packet.dts is not None:
                packet.stream = video
                output.mux(packet)
        output.mux(line)
    facedouble.hide(plate, blur=True, review=tmp_path / "r")
    page = (tmp_path / "r" / "index.html").read_text()
    for expected in ("<td>Jeanne &amp; 1 &lt; 2</td>", "Track 2 (subrip, fra)", "There is no sound", "a&amp;b.swapped"):
        assert expected in page
    assert "Safe house" not in page
    with pytest.raises(InputError, match=r"index\.html: already exists"):
        facedouble.hide(source, review=tmp_path / "r")
