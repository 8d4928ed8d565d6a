"""One picture of a plate, read and changed a box at a time."""

from dataclasses import dataclass, field

import numpy as np

from facedouble.box import Box
from facedouble.media.colour import Transfer, roll_off
from facedouble.media.orientation import Orientation
from facedouble.media.samples import RgbSamples, Samples, quantise


@dataclass(eq=False, kw_only=True)
class Frame:
    """Boxes are in upright pixels and lie inside the frame. While a thread changes a frame, no other may use it."""

    samples: Samples
    number: int = 0
    time: float = 0.0  # seconds from the plate's first frame
    pixel_aspect: float = 1.0
    orientation: Orientation = field(default_factory=Orientation)
    transfer: Transfer | None = None
    touched: bool = False

    @property
    def width(self) -> int:
        return self.orientation.size(*self.samples.size)[0]

    @property
    def height(self) -> int:
        return self.orientation.size(*self.samples.size)[1]

    @property
    def box(self) -> Box:
        """The whole frame."""
        return Box(0, 0, self.width, self.height)

    @property
    def chroma_reach(self) -> tuple[int, int]:
        """As `Samples.chroma_reach`, upright."""
        return self.orientation.size(*self.samples.chroma_reach)

    def view(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        """The box as a display would show it, resized to `size` (width, height): uint8 RGB, h × w × 3."""
        box, size = self._stored(box), self.orientation.size(*size)
        if self.transfer is None:
            return self.orientation.upright(self.samples.view(box, size))
        working = self.transfer.to_working(self.samples.read_resized(box, size))
        return self.orientation.upright(quantise(roll_off(working), np.uint8))

    def read(self, box: Box) -> np.ndarray:
        """The box in working space, not clipped: float32 RGB, h × w × 3."""
        encoded = self.read_encoded(box)
        return self.transfer.to_working(encoded) if self.transfer else encoded

    def read_encoded(self, box: Box) -> np.ndarray:
        """The box as R'G'B' in the plate's own encoding."""
        return self.orientation.upright(self.samples.read(self._stored(box)))

    def paste(self, box: Box, rgb: np.ndarray, matte: np.ndarray) -> None:
        """Store `rgb` (working space, already blended) wherever `matte` (h × w) is above 0."""
        if rgb.shape != (box.height, box.width, 3) or matte.shape != rgb.shape[:2]:
            raise ValueError(f"a picture of {rgb.shape} and a matte of {matte.shape} don't fit {box}")
        box = self._stored(box)
        rgb, matte = (self.orientation.stored(np.ascontiguousarray(array, np.float32)) for array in (rgb, matte))
        if self.transfer:
            # A round trip through the transfer is not exact, so pixels that did not change are spared it.
            encoded = self.samples.read(box)
            changed = (rgb != self.transfer.to_working(encoded)).any(axis=2, keepdims=True)
            rgb = np.where(changed, self.transfer.from_working(rgb), encoded)
        if not self.touched:
            self._own_samples()
            self.touched = True
        self.samples.write(box, rgb, matte)

    def _own_samples(self) -> None:
        """Called before the first change, for frames whose memory something else still uses."""

    def _stored(self, box: Box) -> Box:
        # The kernels don't check their indices.
        if box.empty or box.within(self.width, self.height) != box:
            raise ValueError(f"{box} is not inside a frame of {self.width} × {self.height}")
        return self.orientation.stored_box(Box(*map(int, box)), self.width, self.height)


def frame_from_array(rgb: np.ndarray, number: int = 0) -> Frame:
    """A frame that holds a copy of `rgb`: h × w × 3, uint8, uint16, or float in working space."""
    return Frame(samples=RgbSamples.of(rgb.astype(np.float32 if rgb.dtype.kind == "f" else rgb.dtype)), number=number)
