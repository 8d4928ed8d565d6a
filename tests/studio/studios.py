"""A studio in a process of its own, as a user would start it."""

import http.client
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

HELD_AT = 5  # frames done
PATIENCE = 120  # seconds; only a failure waits this long


class Studio:
    def __init__(self, folder):
        self.home, self.temporary, self.controls = (folder / name for name in ("home", "tmp", "controls"))
        for own in (self.home, self.temporary, self.controls):
            own.mkdir()
        paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {"TMPDIR": str(self.temporary), "PYTHONPATH": os.pathsep.join(paths)}
        # Settings that a user of Gradio may have lying about, and that must not loosen the studio.
        environment |= {"GRADIO_ANALYTICS_ENABLED": "True", "GRADIO_ALLOWED_PATHS": str(folder)}
        del environment["FACEDOUBLE_MODELS"]  # which would keep it offline by itself
        environment.pop("ORT_DISABLE_TELEMETRY", None)  # ONNX Runtime's uploader would leave a file in TMPDIR
        command = [sys.executable, "-m", "studio.launcher", self.controls]
        self.process = subprocess.Popen(command, cwd=self.home, env=environment, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split()[-1]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0
        assert not (left := [*self.temporary.iterdir()]), left
        assert not (hosts := self.controls / "hosts").exists(), hosts.read_text()

    def request(self, path, body=None, **headers):
        """The response, with its content in `body`. The path goes as it is written."""
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE)
        headers = {"Content-Type": "application/json"} | {k.replace("_", "-").title(): v for k, v in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def call(self, name, **arguments):
        """As the page does: a dict with "value" or "error"."""
        return json.loads(self.request(f"/gradio_api/run/{name}", json.dumps({"data": [arguments]})).body)["data"][0]

    def upload(self, file):
        head = b'--edge\r\nContent-Disposition: form-data; name="files"; filename="0"\r\n\r\n'
        body = head + file.read_bytes() + b"\r\n--edge--\r\n"
        stored = self.request("/gradio_api/upload", body, content_type="multipart/form-data; boundary=edge").body
        return [{"stored": json.loads(stored)[0], "name": file.name}]

    def until(self, condition):
        """The first state that meets it. Each request takes long enough to need no pause."""
        for _ in range(PATIENCE * 200):
            if condition(state := self.call("state")["value"]):
                return state
        raise TimeoutError(state)
