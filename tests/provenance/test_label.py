import hashlib
import http.server
import importlib
import io
import subprocess
import sys
import threading
from datetime import UTC, datetime

import av
import c2pa
import numpy as np
import OpenImageIO as oiio
import pytest

from facedouble.errors import FacedoubleError, InputError
from facedouble.provenance import certificate, check_signer, label, manifest, read_label, sidecar_for

label_module = importlib.import_module("facedouble.provenance.label")
EMBEDDED = ["mp4", "MOV", "avi", "png", "jpg", "JPEG", "tif", "tiff", "webp"]
SIDECAR = ["mkv", "exr", "dpx", "bmp"]


def sign(file, **options):
    return label([file], engine="mesh", sidecar=sidecar_for(file), **options)


def pixels(file):
    if file.suffix.lower() in (".mp4", ".mov", ".avi", ".mkv"):
        with av.open(file) as container:
            return np.stack([frame.to_ndarray() for frame in container.decode(video=0)])
    reader = oiio.ImageInput.open(str(file))
    return reader.read_image()


def flip_a_bit(file, offset):
    data = bytearray(file.read_bytes())
    data[offset] ^= 1
    file.write_bytes(data)


def active_manifest(file):
    with c2pa.Reader(file) as reader:
        return reader.get_active_manifest()


def verdict(path):
    status = read_label(path)
    assert "\n" not in status.detail
    assert not (status.valid and status.altered)
    return "valid" if status.valid else "altered" if status.altered else "none"


def sign_as_another_tool(source, target, source_type, remote_url=None):
    credentials = certificate.job_credentials()
    signer = c2pa.Signer.from_info(c2pa.C2paSignerInfo("es256", credentials.chain, credentials.key, None))
    actions = {"actions": [{"action": "c2pa.created", "digitalSourceType": source_type}]}
    builder = c2pa.Builder({"assertions": [{"label": "c2pa.actions", "data": actions}]}, context=manifest._context())
    if remote_url:
        builder.set_no_embed()
        builder.set_remote_url(remote_url)
    builder.sign_file(source, target, signer)


@pytest.mark.parametrize("extension", EMBEDDED + SIDECAR)
def test_a_label_keeps_the_pixels_and_shows_a_change(tmp_path, make, extension):
    file = make(tmp_path / f"shot.{extension}")
    before, original = pixels(file), file.read_bytes()
    assert verdict(file) == "none"

    extra = sign(file)

    assert extra == ([tmp_path / f"shot.{extension}.c2pa"] if extension in SIDECAR else [])
    assert set(tmp_path.iterdir()) == {file, *extra}
    assert verdict(file) == "valid"
    np.testing.assert_array_equal(pixels(file), before)
    # Found by content, since the manifest lies in a different place in each format.
    middle = len(original) * 3 // 4
    flip_a_bit(file, file.read_bytes().index(original[middle : middle + 16]))
    assert verdict(file) == "altered"


def test_the_label_declares_the_swap_and_names_nothing(tmp_path, make):
    file = make(tmp_path / "witness.jpg")
    form = tmp_path / "release-of-jane.pdf"
    form.write_bytes(b"I agree")
    sign(file, consent=form)

    found = active_manifest(file)
    assertions = {each["label"]: each["data"] for each in found["assertions"]}
    digest = hashlib.sha256(b"I agree").hexdigest()
    source_type = assertions["c2pa.actions.v2"]["actions"][0]["digitalSourceType"]
    assert source_type.endswith("/compositeWithTrainedAlgorithmicMedia")
    assert assertions["org.facedouble.swap"] == {"engine": "mesh", "consent": digest}
    assert read_label(file).consent == digest
    assert not {"thumbnail", "ingredients", "title"} & found.keys()
    assert not any(word.encode() in file.read_bytes() for word in ("witness", "jane", tmp_path.name))


def test_a_label_that_came_with_the_plate_is_dropped(tmp_path, make):
    file = tmp_path / "camera.jpg"
    capture = "http://cv.iptc.org/newscodes/digitalsourcetype/digitalCapture"
    sign_as_another_tool(make(tmp_path / "raw.jpg"), file, capture)
    assert verdict(file) == "none"
    sign(file)
    assert verdict(file) == "valid"
    assert b"digitalCapture" not in file.read_bytes()


def test_two_jobs_share_no_certificate(tmp_path, make):
    files = [make(tmp_path / name) for name in ("a.png", "b.png")]
    for file in files:
        sign(file)
    assert len({active_manifest(file)["signature_info"]["cert_serial_number"] for file in files}) == 2


@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}, {"movflags": "frag_keyframe+empty_moov"}])
def test_a_large_mp4_is_labelled_whatever_its_layout(tmp_path, make, monkeypatch, options):
    monkeypatch.setattr(label_module, "LARGEST_PLAINLY_HASHED", 0)
    file = make(tmp_path / "long.mp4", **options)
    before = pixels(file)
    assert sign(file) == []
    assert verdict(file) == "valid"
    np.testing.assert_array_equal(pixels(file), before)
    flip_a_bit(file, file.read_bytes().rindex(b"mdat") + 200)
    assert verdict(file) == "altered"


def test_a_large_avi_gets_a_sidecar(tmp_path, make, monkeypatch):
    monkeypatch.setattr(label_module, "LARGEST_EMBEDDED_AVI", 0)
    file = make(tmp_path / "long.avi")
    assert sign(file) == [tmp_path / "long.avi.c2pa"]
    assert verdict(file) == "valid"


def test_other_c2pa_tools_can_check_a_sidecar(tmp_path, make):
    file = make(tmp_path / "shot.mkv")
    [sidecar] = sign(file)
    with c2pa.Reader("application/octet-stream", io.BytesIO(file.read_bytes()), sidecar.read_bytes()) as reader:
        assert reader.get_validation_state() == "Valid"


def test_a_file_that_is_not_what_its_name_says_is_left_alone(tmp_path):
    file = tmp_path / "shot.png"
    file.write_bytes(b"not a picture")
    with pytest.raises(FacedoubleError, match=r"shot\.png: can't be labelled"):
        sign(file)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"not a picture"]


def test_a_missing_release_form_is_bad_input(tmp_path, make):
    with pytest.raises(InputError, match=r"form\.pdf: missing"):
        sign(make(tmp_path / "a.png"), consent=tmp_path / "form.pdf")


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("a.mkv", "a.mkv.c2pa"),
        ("a.%04d.exr", "a.frames.exr.c2pa"),
        ("a.####.exr", "a.frames.exr.c2pa"),
        ("take#2.mkv", "take#2.mkv.c2pa"),
        ("", "label.c2pa"),
    ],
)
def test_sidecar_names(tmp_path, name, sidecar):
    assert sidecar_for(tmp_path / name) == tmp_path / sidecar


class TestSequence:
    @pytest.fixture(params=["v2.%d.exr", ""], ids=["pattern", "folder"])
    def output(self, request, tmp_path):
        return tmp_path / request.param

    @pytest.fixture
    def frames(self, tmp_path, make, output):
        frames = [make(tmp_path / f"v2.{number}.exr") for number in (9, 10, 11)]
        assert label(frames[::-1], engine="mesh", sidecar=sidecar_for(output)) == [sidecar_for(output)]
        return frames

    def test_one_sidecar_serves_every_way_of_naming_it(self, tmp_path, frames):
        (tmp_path / "notes.txt").write_text("graded")
        assert {verdict(path) for path in (*frames, tmp_path / "v2.#.exr", tmp_path)} == {"valid"}
        assert verdict(tmp_path / "notes.txt") == "none"

    def test_a_changed_frame_is_named(self, frames, output):
        flip_a_bit(frames[1], -1)
        assert [verdict(frame) for frame in frames] == ["valid", "altered", "valid"]
        assert verdict(output) == "altered"
        assert read_label(output).detail.startswith("v2.10.exr")

    def test_a_removed_frame_is_a_change(self, frames, output):
        frames[2].unlink()
        assert verdict(output) == "altered"

    def test_reordering_is_a_change(self, frames, output):
        frames[0].rename(frames[0].with_name("v2.12.exr"))
        assert verdict(output) == "altered"

    def test_the_list_of_hashes_is_signed(self, frames, output):
        signed = hashlib.sha256(frames[1].read_bytes()).hexdigest().encode()
        flip_a_bit(frames[1], -1)
        changed = hashlib.sha256(frames[1].read_bytes()).hexdigest().encode()
        sidecar = sidecar_for(output)
        sidecar.write_bytes(sidecar.read_bytes().replace(signed, changed))
        assert verdict(frames[1]) == "altered"

    def test_a_truncated_sidecar_is_no_label(self, frames, output):
        sidecar = sidecar_for(output)
        whole = sidecar.read_bytes()
        for length in range(0, len(whole), 211):
            sidecar.write_bytes(whole[:length])
            assert verdict(frames[0]) != "valid"


def test_each_frame_of_a_png_sequence_holds_its_own_label(tmp_path, make):
    pattern = tmp_path / "a.%04d.png"
    frames = [make(tmp_path / f"a.000{number}.png") for number in (1, 2)]
    assert label(frames, engine="mesh", sidecar=sidecar_for(pattern)) == []
    assert verdict(pattern) == "valid"
    make(frames[1])
    assert (verdict(frames[0]), verdict(pattern)) == ("valid", "altered")


@pytest.mark.parametrize("name", ["missing.mp4", "empty.mp4", "a.####.exr", "folder", "no/such.mp4"])
def test_nothing_to_read_is_bad_input(tmp_path, name):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match=name):
        read_label(tmp_path / name)


def test_a_remote_manifest_is_not_fetched(tmp_path, make):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/a.c2pa"
            sign_as_another_tool(make(tmp_path / "a.jpg"), tmp_path / "b.jpg", manifest.SYNTHETIC, url)
            assert verdict(tmp_path / "b.jpg") == "none"
        finally:
            server.shutdown()
    assert requests == []


class TestOwnCertificate:
    @pytest.fixture
    def use(self, tmp_path, monkeypatch):
        def use(chain, key):
            for variable, pem in {"FACEDOUBLE_CERTIFICATE": chain, "FACEDOUBLE_KEY": key}.items():
                if pem:
                    (tmp_path / variable).write_bytes(pem)
                    monkeypatch.setenv(variable, str(tmp_path / variable))

        return use

    def test_it_signs(self, tmp_path, make, use):
        own = certificate.job_credentials()
        use(own.chain, own.key)
        check_signer()
        file = make(tmp_path / "a.png")
        sign(file)
        serial = certificate.x509.load_pem_x509_certificate(own.chain).serial_number
        assert active_manifest(file)["signature_info"]["cert_serial_number"] == str(serial)

    def test_one_that_cannot_sign_is_found_before_the_work(self, use, monkeypatch):
        own, other = certificate.job_credentials(), certificate.job_credentials()
        monkeypatch.setattr(certificate, "VALID_UNTIL", datetime(2021, 1, 1, tzinfo=UTC))
        expired = certificate.job_credentials()
        for chain, key, message in [
            (own.chain, None, "set both"),
            (b"junk", own.key, "PEM certificate"),
            (own.chain, b"junk", "PEM key"),
            (own.chain, other.key, "not the key"),
            (expired.chain, expired.key, "can't sign"),
        ]:
            use(chain, key)
            with pytest.raises(InputError, match=message):
                check_signer()


def test_importing_loads_no_slow_library():
    slow = "{'c2pa', 'cryptography', 'onnxruntime', 'huggingface_hub'}"
    script = f"import sys, facedouble.provenance; assert not {slow} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
