"""Between a plate's encoding and the working space.

The working space has Rec.709 primaries and the sRGB curve, continued past 0 and 1, with diffuse white at 1.
Display-referred SDR footage is close enough to it as it stands, and has no `Transfer`.
"""

import math
import os
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from facedouble.box import Box
from facedouble.errors import InputError
from facedouble.media.samples import Samples

LINEAR = "Linear Rec.709 (sRGB)"

# By the transfer and primaries codes of ITU-T H.273.
_TRANSFERS = {16: "Rec.2100-PQ - Display", 18: "Rec.2100-HLG - Display", 8: LINEAR}
_TRANSFERS_WITH_PRIMARIES = {(16, 12): "ST2084-P3-D65 - Display", (8, 9): "Linear Rec.2020", (8, 12): "Linear P3-D65"}

_HDR_GAIN = 100 / 203  # OpenColorIO puts 100 nits at 1, and ITU-R BT.2408 puts diffuse white at 203
_MIDDLE_GREY = 0.18
_METER_SIZE = (64, 64)
_SHOULDER = 0.8  # in working space; a well-lit face lies below it


@dataclass(frozen=True)
class Transfer:
    name: str
    scene_referred: bool
    _forward: Any
    _inverse: Any

    def to_working(self, encoded: np.ndarray) -> np.ndarray:
        return _apply(self._forward, encoded)

    def from_working(self, working: np.ndarray) -> np.ndarray:
        return _apply(self._inverse, working)


def tagged_colorspace(transfer: int, primaries: int) -> str | None:
    """The OpenColorIO name for a file's colour tags, or None for SDR."""
    return _TRANSFERS_WITH_PRIMARIES.get((transfer, primaries), _TRANSFERS.get(transfer))


@cache
def load_transfer(name: str, stops: int = 0) -> Transfer:
    """The transfer for an OpenColorIO colour space, from the config in $OCIO or else the built-in ACES one."""
    import PyOpenColorIO as ocio

    builtin = ocio.Config.CreateFromFile("ocio://studio-config-latest")
    try:
        own = ocio.Config.CreateFromEnv() if os.environ.get("OCIO") else builtin
        config = own if own.getColorSpace(name) else builtin
        space = config.getColorSpace(name)
        if space is None or space.isData():
            raise InputError(
                f"--colorspace {name}: OpenColorIO has no such colour space. "
                "Use a name such as ACEScg, 'ARRI LogC4' or 'sRGB - Display'."
            )
        steps = ocio.Config.GetProcessorFromConfigs(config, name, builtin, LINEAR).createGroupTransform()
        gain = 2.0**stops * (_HDR_GAIN if space.getEncoding() == "hdr-video" else 1)
        steps.appendTransform(ocio.MatrixTransform.Scale([gain, gain, gain, 1]))
        steps.appendTransform(
            ocio.ExponentWithLinearTransform(
                gamma=[2.4, 2.4, 2.4, 1], offset=[0.055, 0.055, 0.055, 0], direction=ocio.TRANSFORM_DIR_INVERSE
            )
        )
        forward, inverse = (
            builtin.getProcessor(steps, direction).getDefaultCPUProcessor()
            for direction in (ocio.TRANSFORM_DIR_FORWARD, ocio.TRANSFORM_DIR_INVERSE)
        )
    except (ocio.Exception, ocio.ExceptionMissingFile) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"Colour space {name}: {cause} Check the config that $OCIO names.") from error
    return Transfer(space.getName(), space.getEncoding() in ("scene-linear", "log"), forward, inverse)


def exposed_transfer(name: str, samples: Samples) -> tuple[Transfer, list[str]]:
    """The transfer for a plate with this frame in it, and a note if it changes the exposure.

    Scene-referred footage has no white, and is often stored stops too bright for a face to be found in it.
    """
    transfer = load_transfer(name)
    if not transfer.scene_referred:
        return transfer, []
    sample = samples.read_resized(Box(0, 0, *samples.size), _METER_SIZE)
    light = load_transfer(LINEAR).from_working(transfer.to_working(sample)).mean(axis=2)
    stops = round(math.log2(max(float(np.median(light)) / _MIDDLE_GREY, 1)))
    notes = [f"Faces are tracked at an exposure of −{stops}; the output keeps the plate's own."] if stops else []
    return load_transfer(name, -stops), notes


def roll_off(working: np.ndarray) -> np.ndarray:
    """Bring highlights under 1 without changing their hue."""
    peak = np.maximum(np.maximum(working[..., 0], working[..., 1]), np.maximum(working[..., 2], _SHOULDER))
    rolled = _SHOULDER + (1 - _SHOULDER) * np.tanh((peak - _SHOULDER) / (1 - _SHOULDER))
    return working * (rolled / peak)[..., None]


def _apply(processor: Any, rgb: np.ndarray) -> np.ndarray:
    result = np.array(rgb, np.float32, order="C")
    processor.applyRGB(result)
    return result
