"""Where a head is and which way it faces, and its mesh with both taken out."""

from dataclasses import dataclass

import numpy as np

from facedouble.surface import landmarks


@dataclass(frozen=True)
class Pose:
    """From head space (x across, y down, z back; the usual eye distance is 1) to pixels, for one mesh or a stack."""

    rotation: np.ndarray  # ... × 3 × 3
    scale: np.ndarray  # ...; pixels to an eye distance
    origin: np.ndarray  # ... × 3

    @classmethod
    def fit(cls, mesh: np.ndarray, model: np.ndarray) -> "Pose":
        """The least-squares similarity that lays the bony points of `model` on those of `mesh`."""
        seen, known = mesh[..., landmarks.RIGID, :], model[landmarks.RIGID]
        seen_centre, known_centre = seen.mean(axis=-2), known.mean(axis=0)
        known = known - known_centre
        left, spread, right = np.linalg.svd(np.swapaxes(seen - seen_centre[..., None, :], -1, -2) @ known)
        left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
        rotation, scale = left @ right, np.maximum(spread.sum(axis=-1) / np.square(known).sum(), 1e-6)
        return cls(rotation, scale, seen_centre - scale[..., None] * (rotation @ known_centre))

    def to_head(self, mesh: np.ndarray) -> np.ndarray:
        return (mesh - self.origin[..., None, :]) @ self.rotation / self.scale[..., None, None]

    def turn(self, offsets: np.ndarray) -> np.ndarray:
        """Offsets in head space as offsets in pixels."""
        return offsets @ np.swapaxes(self.rotation, -1, -2) * self.scale[..., None, None]

    @property
    def angles(self) -> np.ndarray:
        """Yaw (+ facing the head's own +x side), pitch (+ looking down) and roll (+ clockwise), in degrees: ... × 3.

        Yaw and pitch say where the camera stands as seen from the head, so rolling the picture changes neither.
        """
        x, y, z = np.moveaxis(self.rotation[..., 2, :], -1, 0)
        roll = np.arctan2(
            self.rotation[..., 1, 0] - self.rotation[..., 0, 1], self.rotation[..., 0, 0] + self.rotation[..., 1, 1]
        )
        return np.degrees(np.stack([np.arctan2(x, z), np.arcsin(np.clip(y, -1, 1)), roll], axis=-1))
