"""Small plates with a face in them, and readers that don't go through the product's own."""

import av
import numpy as np
from media.footage import load, make_image, make_video

from scenes import scene

SIZE = (224, 176)
ZOOM = 0.8
FACE = "synthetic:1"


def middle(width=SIZE[0], height=SIZE[1], index=0):
    return width / 2 + 2 * index, height / 2


def head(width, height, index):
    return scene((width, height), (0, middle(width, height, index), ZOOM))


def clip(path, codec="ffv1", pixel_format="yuv420p", frames=3, **settings):
    return make_video(path, codec, pixel_format, **{"size": SIZE, "stamps": range(frames), "draw": head} | settings)


def sequence(folder, suffix=".png", first=1001, frames=3, convert=lambda rgb: rgb, **attributes):
    for index in range(frames):
        make_image(folder / f"plate.{first + index}{suffix}", convert(head(*SIZE, index)), **attributes)
    return folder


def linear(rgb):
    """Half floats, with highlights over 1."""
    return (2 * (rgb / 255) ** 2.2).astype(np.float16)


def stored(folder):
    """A sequence's pixels as floats, with whole numbers scaled to 1: n × h × w × channels."""
    return scaled(np.stack([load(file)[0] for file in sorted(folder.iterdir()) if file.suffix != ".c2pa"]))


def decoded(path, pixel_format="gbrpf32le"):
    """By FFmpeg's own conversion, which interpolates chroma."""
    with av.open(f"file:{path}") as container:
        return scaled(np.stack([frame.to_ndarray(format=pixel_format) for frame in container.decode(video=0)]))


def scaled(pixels):
    return pixels.astype(np.float32) / (np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1)
