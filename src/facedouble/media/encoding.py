"""Choosing the codec, pixel format and settings of a video output."""

from dataclasses import dataclass, replace
from pathlib import Path

import av
from av.codec.codec import PixFmtLoss, find_best_pix_fmt_of_list

from facedouble.errors import InputError
from facedouble.media.codecs import RECIPES, Recipe
from facedouble.media.containers import CONTAINERS, Container
from facedouble.media.hdr import dynamic_metadata_notes, with_static_metadata
from facedouble.media.planar import chroma_step, converted, has_alpha, nearest_format, planar_format
from facedouble.media.plate import Plate
from facedouble.media.video import Footage

_DELIVERED = {"prores": "prores", "dnxhr": "dnxhd", "h264": "h264", "hevc": "hevc"}  # --codec's names, and FFmpeg's
_PRORES_PROFILES = {"Proxy": "0", "LT": "1", "Standard": "2", "HQ": "3", "4444": "4", "XQ": "5"}
# The encoder picks a DNxHD profile by megabits a second, and each profile has one size of packet.
_DNXHD_RATES = {188416: "36M", 303104: "60M", 458752: "90M", 606208: "145M", 917504: "185M", 1835008: "350M"}
# Where a picture changes codec, it goes to a format that players take.
_PLAYABLE = {
    "h264": ["yuv420p"],
    "hevc": ["yuv420p10le"],
    "vp9": ["yuv420p", "yuva420p"],
    "dnxhd": ["yuv422p10le"],
    "mpeg2video": ["yuv420p"],
}
_NARROWEST_HEVC = 64  # x265 corrupts its own memory below one coding block
_HARMLESS = PixFmtLoss.EXCESS_DEPTH | PixFmtLoss.EXCESS_RESOLUTION


@dataclass(frozen=True)
class Encoding:
    container: Container
    same_container: bool
    codec: str
    same_codec: bool
    recipe: Recipe
    pixel_format: str
    limited_range: bool  # whether full-range pictures are to be brought into it
    options: dict[str, str]
    notes: list[str]

    def prepared(self, picture: av.VideoFrame) -> av.VideoFrame:
        return converted(picture, self.pixel_format, self.limited_range)


def choose_encoding(plate: Plate, footage: Footage, path: Path, lossless: bool, wanted: str | None) -> Encoding:
    container = CONTAINERS[path.suffix.lower()]
    same_container = container is CONTAINERS.get(plate.path.suffix.lower())
    codec = _named(wanted, path, lossless) if wanted else _codec(plate, footage, container, same_container, lossless)
    if codec is None:
        raise _not_lossless(path, f"{footage.label if same_container else path.suffix} has no lossless mode")
    same_codec, stored = codec == footage.codec, footage.opening.format
    keep_samples = same_codec or lossless
    recipe = _recipe(codec, footage.opening, keep_samples)
    pixel_format = _pixel_format(footage.opening, codec, recipe, keep_samples)
    if lossless and not _holds_exactly(pixel_format, stored):
        raise _not_lossless(path, f"{recipe.label} can't hold {stored.name} pixels")
    if codec == "hevc" and footage.opening.width < _NARROWEST_HEVC:
        raise InputError(f"{path.name}: HEVC needs a width of {_NARROWEST_HEVC} pixels. Name a sequence as the output.")

    options = dict(recipe.lossless_options or {}) if lossless else dict(recipe.options)
    options |= _profile(footage, codec, pixel_format)
    notes = dynamic_metadata_notes(footage.opening)
    if not same_codec:
        notes.append(f"The picture was converted from {footage.label} to {recipe.label} ({pixel_format}).")
    elif planar_format(av.VideoFormat(pixel_format)) != planar_format(stored):
        notes.append(f"The {recipe.label} encoder takes {pixel_format}, so {stored.name} pixels were converted.")
    if has_alpha(stored) and not has_alpha(av.VideoFormat(pixel_format)):
        notes.append("The alpha channel was left out.")
    if footage.display_matrix and not container.rotation:
        notes.append(f"{path.suffix} files can't hold the rotation, which was left out.")
    options = with_static_metadata(options, recipe.encoder, footage.opening)
    return Encoding(
        container, same_container, codec, same_codec, recipe, pixel_format, not keep_samples, options, notes
    )


def _not_lossless(path: Path, cause: str) -> InputError:
    return InputError(f"{path.name}: {cause}. For --lossless, name an .mkv output (FFV1) or a PNG sequence.")


def _holds_exactly(pixel_format: str, stored: av.VideoFormat) -> bool:
    name = (
        stored.name if stored.name == pixel_format else stored.name.replace("yuvj", "yuv")
    )  # the range has its own tag
    return not find_best_pix_fmt_of_list([pixel_format], name, has_alpha(stored))[1] & ~_HARMLESS


def _named(wanted: str, path: Path, lossless: bool) -> str:
    if not (codec := _DELIVERED.get(wanted.lower())):
        raise InputError(f"--codec {wanted}: there is no such codec. Choose from {', '.join(_DELIVERED)}.")
    if not CONTAINERS[path.suffix.lower()].holds(codec):
        raise InputError(f"{path.name}: {path.suffix} files can't hold {RECIPES[codec].label}. Name a .mov with -o.")
    if lossless and RECIPES[codec].lossless_options is None:
        raise InputError(f"--codec {wanted}: it has no lossless mode. Leave out --lossless or --codec.")
    return codec


def _codec(plate: Plate, footage: Footage, container: Container, same_container: bool, lossless: bool) -> str | None:
    recipe = RECIPES.get(footage.codec) if plate.kind == "video" else None
    if recipe and (same_container or container.holds(footage.codec)):
        if not lossless or recipe.lossless_options is not None:
            return footage.codec
        if same_container and container.lossless != "ffv1":
            return None
    if lossless:
        return container.lossless
    # Eight bits would band HDR and log footage.
    return "hevc" if container.video == "h264" and footage.wide_range else container.video


def _recipe(codec: str, picture: av.VideoFrame, keep_samples: bool) -> Recipe:
    if codec == "prores" and picture.width % 2:
        return replace(RECIPES[codec], encoder="prores_ks")  # slower, but it takes any width
    if codec == "h264" and picture.format.name == "gbrp" and keep_samples:
        return replace(RECIPES[codec], encoder="libx264rgb")
    return RECIPES[codec]


def _pixel_format(picture: av.VideoFrame, codec: str, recipe: Recipe, keep_samples: bool) -> str:
    choices = recipe.pixel_formats or [picture.format.name]
    if not keep_samples:
        choices = _PLAYABLE.get(codec, choices)
    if recipe.even_size:
        choices = _dividing(choices, picture) or _dividing(recipe.pixel_formats, picture)
    return nearest_format(picture.format, choices)


def _dividing(pixel_formats: list[str], picture: av.VideoFrame) -> list[str]:
    """Those whose chroma divides the picture's size."""
    steps = {name: chroma_step(av.VideoFormat(name)) for name in pixel_formats}
    return [name for name, (across, down) in steps.items() if picture.width % across == picture.height % down == 0]


def _profile(footage: Footage, codec: str, pixel_format: str) -> dict[str, str]:
    """The codecs for editing have a profile where others have a quality."""
    own = footage.profile if codec == footage.codec else None
    if codec == "prores":
        return {"profile": _PRORES_PROFILES.get(own or "", _PRORES_PROFILES["HQ" if "422" in pixel_format else "4444"])}
    if codec == "dnxhd" and own == "DNXHD":
        return {"b": _DNXHD_RATES.get(footage.packet_size, "0")}
    if codec == "dnxhd":
        return {"profile": (own or "DNXHR HQX").lower().replace(" ", "_")}
    return {}
