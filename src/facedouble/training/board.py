"""Loss curves and sample pictures, for TensorBoard."""

from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from torch.utils.tensorboard import FileWriter, summary

from facedouble.training.footage import Excerpt

_COLUMNS = 5  # frames in a sample picture


class Board:
    def __init__(self, folder: Path, engine: str, step: int) -> None:
        self._folder, self._engine, self._writer = folder, engine, FileWriter(str(folder / "logs"))
        # Tells TensorBoard to forget whatever a killed run logged after its last checkpoint.
        self._writer.add_event(Event(session_log=SessionLog(status=SessionLog.START)), step + 1)

    def numbers(self, step: int, values: dict[str, float]) -> None:
        for name, value in values.items():
            self._writer.add_summary(summary.scalar(name, value), step)

    def picture(self, step: int, excerpt: Excerpt, output: np.ndarray) -> None:
        """Rows of input, output and truth. It shows a swapped face, so the log gets the labelled file's own bytes."""
        from facedouble.provenance.delivery import deliver_picture  # here, so that the trainer needs only PyTorch

        shown = np.linspace(0, len(output) - 1, _COLUMNS).round().astype(int)
        rows = excerpt.input, np.rint(output * 255).astype(np.uint8), excerpt.truth
        sheet = np.vstack([np.hstack(row[shown]) for row in rows])
        file = self._folder / "samples" / f"{step:06d}.png"
        deliver_picture(file, sheet, engine=self._engine, overwrite=True)
        image = Summary.Image(
            height=len(sheet), width=sheet.shape[1], colorspace=3, encoded_image_string=file.read_bytes()
        )
        self._writer.add_summary(Summary(value=[Summary.Value(tag="sample", image=image)]), step)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
