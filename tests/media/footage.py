"""Small plates of every kind, made with the libraries alone."""

from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import OpenImageIO as oiio

from facedouble.box import Box
from facedouble.media import open_plate, open_writer

PATCH = Box(8, 8, 16, 16)
SKIN = np.array([0.8, 0.6, 0.5], np.float32)
QUIET = {"libx265": {"x265-params": "log-level=none"}}


def scene(width=64, height=48, index=0):
    """Smooth uint8 RGB that no turn or mirror maps onto itself, and that moves with `index`."""
    y, x = np.mgrid[:height, :width]
    blue = 120 + 40 * np.sin((x + 2 * index) / 14)
    return np.dstack([50 + 140 * x / width, 60 + 120 * y / height, blue]).round().astype(np.uint8)


def make_video(
    path,
    codec="libx264",
    pixel_format="yuv420p",
    *,
    size=(64, 48),
    stamps=range(6),
    time_base=Fraction(1, 25),
    rate=25,
    options=None,
    tags=None,
    sound=(),
    prepare=None,
    draw=scene,
    container_options=None,
):
    """`tags` are set on the encoder, `sound` lists (codec, language), and `prepare(output, video)` may add more."""
    tags = {"colorspace": 1, "color_range": 1} | (tags or {})
    if av.VideoFormat(pixel_format).is_rgb:
        tags |= {"colorspace": 0, "color_range": 2}
    with av.open(f"file:{path}", "w", container_options=container_options) as output:
        video = output.add_stream(codec, rate, options=QUIET.get(codec, {}) | (options or {}))
        video.cctx.width, video.cctx.height = size
        video.cctx.pix_fmt, video.cctx.time_base, video.cctx.thread_count = pixel_format, time_base, 1
        for name, value in tags.items():
            setattr(video.cctx, name, value)
        tracks = [output.add_stream(name, 48000, layout="stereo") for name, _ in sound]
        for track, (_, language) in zip(tracks, sound, strict=True):
            track.metadata["language"] = language
        packets = list(prepare(output, video) or []) if prepare else []
        durations = {stamp: after - stamp for stamp, after in pairwise([*stamps, 2 * stamps[-1] - stamps[-2]])}
        for index, stamp in enumerate(stamps):
            pixels = draw(*size, index)
            picture = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")
            matrix = {0: None, 1: "itu709", 9: "bt2020"}.get(tags["colorspace"], "itu601")
            picture = picture.reformat(format=pixel_format, dst_colorspace=matrix, dst_color_range=tags["color_range"])
            picture.colorspace = tags["colorspace"]
            picture.color_primaries, picture.color_trc = tags.get("color_primaries", 2), tags.get("color_trc", 2)
            picture.pts, picture.time_base = stamp, time_base
            packets += video.encode(picture)
        for packet in (packets := packets + video.encode(None)):
            if packet.stream_index == video.index:
                packet.duration = durations[packet.pts]
        for track in tracks:
            tone = np.sin(np.arange(12000, dtype=np.float32) / 10) / 4
            samples = av.AudioFrame.from_ndarray(np.stack([tone, tone]), "fltp", "stereo")
            samples.sample_rate, samples.pts, samples.time_base = 48000, 0, Fraction(1, 48000)
            packets += track.encode(samples) + track.encode(None)
        output.mux(packets)
    return path


def make_image(path, pixels, *, channels=None, file_type=None, window=None, **attributes):
    """`window` is the data window's corner and the display window's size. "__" in an attribute's name is a colon."""
    height, width, count = pixels.shape
    types = {"uint8": "uint8", "uint16": "uint16", "float16": "half", "float32": "float"}
    spec = oiio.ImageSpec(width, height, count, file_type or types[pixels.dtype.name])
    spec.attribute("oiio:UnassociatedAlpha", 1)
    if channels:
        spec.channelnames = channels
    if window:
        spec.x, spec.y, spec.full_width, spec.full_height = window
    for name, value in attributes.items():
        spec.attribute(name.replace("__", ":"), *(value if isinstance(value, tuple) else [value]))
    path.parent.mkdir(exist_ok=True)
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), spec) and output.write_image(pixels) and output.close(), output.geterror()
    return path


def load(path, part=0):
    """An image's stored pixels and its header."""
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(str(path), config)
    spec = file.spec(part, 0)
    pixels = file.read_image(part, 0, 0, spec.nchannels, spec.format)
    file.close()
    return pixels, spec


def paint(frame, box=PATCH):
    frame.paste(box, np.broadcast_to(SKIN, (box.height, box.width, 3)), np.ones((box.height, box.width)))


def rewrite(source, output, edit=paint, **options):
    """Copy a plate through the reader and the writer, and return the writer."""
    plate = open_plate(source)
    with open_writer(plate, output, **options) as writer:
        for frame in plate.frames():
            if edit:
                edit(frame)
            writer.write(frame)
    return writer


def pictures(path):
    """Every frame in working space, n × h × w × 3."""
    return np.array([frame.read(frame.box) for frame in open_plate(path).frames()])


def outside(array, box=PATCH, margin=0):
    """The pixels of one picture, or a stack of them, that lie beyond the box and its margin."""
    keep = np.ones(array.shape[-3:-1], bool)
    keep[box.y - margin : box.y + box.height + margin, box.x - margin : box.x + box.width + margin] = False
    return array[..., keep, :]


def shown_times(path):
    with av.open(f"file:{path}") as container:
        return [frame.pts * frame.time_base for frame in container.decode(video=0)]


def packets(path, **selection):
    with av.open(f"file:{path}") as container:
        return [
            (packet.pts * packet.time_base, bytes(packet)) for packet in container.demux(**selection) if packet.size
        ]


def describe(path):
    """What an editor's conform compares."""
    with av.open(f"file:{path}") as container:
        context = container.streams.video[0].cctx
        names = "name width height pix_fmt colorspace color_range color_primaries color_trc sample_aspect_ratio"
        facts = {name: getattr(context, name) for name in names.split()}
        return facts | {"tracks": [(stream.type, stream.language) for stream in container.streams]}
