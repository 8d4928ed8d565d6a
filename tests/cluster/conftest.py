import importlib.util
import json
import secrets

import pytest
from long.stopping import LENGTH, shorten_segments

from facedouble.cluster.node import Node


@pytest.fixture(scope="session")
def ray_installed():
    if not importlib.util.find_spec("ray"):
        pytest.skip("the cluster extra is not installed")


@pytest.fixture(scope="module")
def two_nodes(ray_installed, tmp_path_factory):
    """The address of two nodes of one core each. Their own settings are useless, so workers need the command's."""
    with pytest.MonkeyPatch.context() as lasting, pytest.MonkeyPatch.context() as patch:
        lasting.setenv("RAY_AUTH_MODE", "token")
        lasting.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("FACEDOUBLE_MODELS", str(tmp_path_factory.mktemp("no models")))
        patch.setenv("OCIO", "no such file.ocio")
        patch.setenv("FACEDOUBLE_KEY", "no such file.pem")
        with Node(cores=1) as head, Node(cores=1, head=head.address) as other:
            address = other.address
            patch.undo()
            yield address


class Cluster:
    """Its workers have short segments and keep a diary of their tasks."""

    def __init__(self, address, diary, monkeypatch):
        self.address, self._diary, self._monkeypatch = address, diary, monkeypatch
        shorten_segments(monkeypatch)
        self.prepare()

    def prepare(self, on_start=lambda: None, before=lambda task: None):
        """Both are called in the worker."""
        from facedouble.cluster import ray_crew, worker

        diary = self._diary

        class Watched(worker.Worker):
            def greet(self, *given):
                from facedouble.jobs.rendering import segments

                segments.QUICK_FRAMES = segments.SLOW_FRAMES = LENGTH
                answer = super().greet(*given)
                return on_start() or answer

            def run(self, job, task):
                import ray

                with diary.open("a") as file:
                    print(json.dumps([job.number, repr(task), ray.get_runtime_context().get_node_id()]), file=file)
                before(task)
                return super().run(job, task)

        self._monkeypatch.setattr(ray_crew, "Worker", Watched)

    def tasks(self, job):
        return [task for number, task, _ in self._entries() if number == job]

    def nodes(self):
        return {node for *_, node in self._entries()}

    def _entries(self):
        return list(map(json.loads, self._diary.read_text().splitlines()))


@pytest.fixture
def cluster(two_nodes, tmp_path_factory, monkeypatch):
    return Cluster(two_nodes, tmp_path_factory.mktemp("diary") / "tasks.jsonl", monkeypatch)
