"""What the studio's server lets in, what it serves, and what it leaves behind."""

import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from studio.studios import HELD_AT, PATIENCE

from facedouble import InputError
from facedouble.provenance import read_label
from facedouble.studio import running, serve

STATE = "/gradio_api/run/state", '{"data": [{}]}'


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec_fetch_site": "cross-site"},
        {"sec_fetch_site": "same-site"},
        {"host": "other.example", "origin": "http://other.example", "sec_fetch_site": "same-origin"},
        {"host": "localhost.other.example"},
        {"x_forwarded_for": "127.0.0.2"},
    ],
)
def test_requests_from_other_sites_are_refused(studio, headers):
    assert studio.request(*STATE, origin=studio.address.rstrip("/"), sec_fetch_site="same-origin").status == 200
    refused = studio.request(*STATE, **headers)
    assert (refused.status, refused.getheader("Access-Control-Allow-Origin")) == (403, None)
    assert studio.request("/page/main.js", **headers).status == 403


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root can become another account")
def test_another_account_on_the_machine_is_refused(studio):
    program = """if True:
        import http.client, os, sys, encodings.idna
        os.setuid(int(sys.argv[2]))
        connection = http.client.HTTPConnection(sys.argv[1])
        connection.request("GET", "/")
        print(connection.getresponse().status)"""
    asking = [sys.executable, "-c", program, studio.address.split("/")[2]]
    assert [subprocess.check_output([*asking, account]).strip() for account in ("0", "65534")] == [b"200", b"403"]


def test_a_link_may_open_the_page_but_a_frame_may_not(studio):
    linked = studio.request("/", sec_fetch_site="cross-site", sec_fetch_dest="document")
    assert linked.status == 200
    assert "frame-ancestors 'none'" in linked.getheader("Content-Security-Policy")
    assert studio.request("/", sec_fetch_site="cross-site", sec_fetch_dest="iframe").status == 403


def test_it_serves_only_what_it_made(studio, tmp_path):
    (private := studio.home / "private.txt").write_text("private")
    [upload] = studio.upload(private)
    within_work = upload["stored"].partition("/incoming/")[2]
    for path in (
        "/private.txt",
        f"/gradio_api/file={private}",
        f"/gradio_api/file={upload['stored']}",
        f"/gradio_api/file={studio.address}page/main.js",
        f"/work/../incoming/{within_work}",
        f"/work/%2e%2e/incoming/{within_work}",
        "/work/../../../home/private.txt",
        f"/work/{private}",
        "/page/../server.py",
        "/config",
    ):
        assert studio.request(path).status == 404, path


def test_it_opens_nothing_outside_the_folder_that_it_was_started_in(studio, plate, portrait):
    shutil.copy(plate, studio.home.parent / "above.mp4")
    (studio.home / "link.mp4").symlink_to(plate)
    (studio.home / "linked").mkdir()
    (studio.home / "linked" / "frame.0001.png").symlink_to(portrait)
    for path in ("../above.mp4", str(plate), "link.mp4", "linked", "linked/frame.####.png"):
        assert "lies outside" in studio.call("open_on_disk", path=path, colorspace="")["error"], path
    assert "lies outside" in studio.call("engines", checkpoint="..")["error"]
    assert studio.call("entries", typed="../")["value"] == []
    assert studio.call("entries", typed="linke")["value"] == ["linked/"]

    [upload] = studio.upload(plate)
    for wrong in ({"stored": str(plate)}, {"name": "../shot.mp4"}):
        assert "error" in studio.call("open_upload", uploads=[upload | wrong], colorspace="")
    assert studio.call("state")["value"]["opening"] is None


def test_ctrl_c_in_the_middle_of_a_render_leaves_only_the_finished_one(start_studio, plate):
    """Leaving any `Studio` checks the same of SIGTERM."""
    with start_studio() as studio:
        studio.call("open_upload", uploads=studio.upload(plate), colorspace="")
        studio.until(lambda state: state["clip"])
        studio.call("give_synthetic", person=1)
        studio.call("render", engine="mesh", checkpoint="", passes=True, lossless=False)
        studio.until(lambda state: state["renders"][0]["state"] == "done")
        (studio.controls / "hold").touch()
        studio.call("render", engine="mesh", checkpoint="", passes=True, lossless=False)
        studio.until(
            lambda state: (state["renders"][1]["stage"], state["renders"][1]["done"]) == ("Rendering", HELD_AT)
        )
        assert [*studio.temporary.rglob(plate.name)]
        studio.process.send_signal(signal.SIGINT)
        assert studio.process.wait(PATIENCE) == 0
        assert [*studio.temporary.iterdir()] == []
    kept = sorted(file for file in studio.home.rglob("*") if file.is_file())
    assert [file.name for file in kept] == ["shot.layer.mov", "shot.matte.mov", "shot.swapped.mp4"]
    assert read_label(kept[-1]).valid


def test_a_port_that_is_taken_gets_one_line(monkeypatch):
    monkeypatch.setattr(running, "find_spec", lambda name: True)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Choose another with --port"):
        serve(taken.getsockname()[1], print)


def test_without_gradio_the_help_works_and_the_command_says_how_to_install_it():
    def run(*words):
        script = "import sys; sys.modules['gradio'] = sys.modules['numpy'] = None; import facedouble.__main__"
        return subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, check=False)

    assert "studio" in run("--help").stdout
    refused = run("studio")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "pip install '.[studio]'" in refused.stderr
