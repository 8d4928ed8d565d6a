"""`--cluster` as the command's user meets it."""

import contextlib
import ipaddress
import json
import signal
import socket
import sys
import time

import pytest
from long.stopping import names, start_command

import facedouble
from facedouble import InputError


def test_an_address_where_nothing_listens(ray_installed, plate, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=rf"^--cluster {address}: nothing answers there.*$"):
            facedouble.swap(plate, "synthetic", tmp_path / "out.mp4", cluster=address)
    assert names(tmp_path) == []


@pytest.mark.parametrize("address", ["", "ray://127.0.0.1:1", "127.0.0.1:port", "127.0.0.1:99999", ":1"])
def test_what_is_no_address(ray_installed, plate, address):
    with pytest.raises(InputError, match="write local, or the head node's HOST:PORT"):
        facedouble.swap(plate, "synthetic", cluster=address)


def test_without_the_extra_one_line_says_how_to_get_it(plate, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"^--cluster needs Ray.*pip install '\.\[cluster\]'$"):
        facedouble.pairs(plate.parent, tmp_path / "data", cluster="local")
    assert names(tmp_path) == []


def test_a_run_on_one_machine_never_imports_ray(portrait, tmp_path):
    prelude = "import sys; sys.modules['ray'] = None; import facedouble.datasets.api, facedouble.metrics.bench.running"
    command = start_command("swap", portrait, "--face", "synthetic", "-o", tmp_path / "out.png", prelude=prelude)
    errors = command.communicate()[1]
    assert command.returncode == 0, errors


class LocalRun:
    """`swap --cluster local`, and every process and internet socket that it is seen to have."""

    def __init__(self, plate, folder, monkeypatch):
        self.psutil = pytest.importorskip("psutil")
        (folder / "temp").mkdir()
        monkeypatch.setenv("TMPDIR", str(folder / "temp"))
        words = ["swap", plate, "--face", "synthetic", "-o", folder / "out.mp4", "--cluster", "local", "--json"]
        self.command = start_command(*words)
        self.processes, self.addresses = {self.psutil.Process(self.command.pid)}, set()

    def watch(self, until=lambda: False):
        while self.command.poll() is None and not until():
            with contextlib.suppress(self.psutil.Error):
                self.processes.update(self.psutil.Process(self.command.pid).children(recursive=True))
            for process in self.processes:
                with contextlib.suppress(self.psutil.Error):
                    self.addresses |= {end.ip for s in process.net_connections() for end in (s.laddr, s.raddr) if end}
            time.sleep(0.2)

    def commands(self):
        found = []
        for process in self.processes:
            with contextlib.suppress(self.psutil.Error):
                found += filter(None, [" ".join(process.cmdline())])
        return found


def is_loopback(address):
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


def test_a_local_cluster_keeps_to_loopback_and_leaves_nothing(ray_installed, plate, tmp_path, monkeypatch):
    run, seen = LocalRun(plate, tmp_path, monkeypatch), set()
    run.watch(until=lambda: seen.update(run.commands()))
    output, errors = run.command.communicate()
    assert run.command.returncode == 0, errors
    assert json.loads(output)["people"][0]["swapped"] == [[0, 19]]
    assert all(
        line.startswith(("Tracking", "Rendering", "Wrote", "Person", "No recog")) for line in errors.splitlines()
    )
    assert run.addresses and all(map(is_loopback, run.addresses))
    assert any("gcs_server" in command for command in seen)
    assert not any("dashboard.py" in command for command in seen)  # which asks cloud metadata addresses
    assert run.commands() == []
    assert names(tmp_path) == ["out.mp4", "temp"] and names(tmp_path / "temp") == []


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["gcs_server", "ray::Worker"])
def test_a_local_cluster_goes_with_its_command(ray_installed, plate, tmp_path, monkeypatch, how, moment):
    run = LocalRun(plate, tmp_path, monkeypatch)
    run.watch(until=lambda: any(moment in command for command in run.commands()))
    run.command.send_signal(how)
    output, errors = run.command.communicate()
    assert run.command.returncode == (130 if how == signal.SIGINT else -how)
    assert output == "" and "Traceback" not in errors
    run.psutil.wait_procs(run.processes, timeout=10)
    assert run.commands() == [] and names(tmp_path / "temp") == []
