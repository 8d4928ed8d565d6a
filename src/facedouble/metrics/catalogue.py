"""Every metric, once: its name, its direction, and what a frame scores when its face is lost."""

import math
from dataclasses import dataclass

import numpy as np

FORMAT = 1  # of everything that scoring writes; it goes up whenever a key or a definition changes

Values = dict[str, float | None]  # by a metric's key


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    unit: str
    penalty: float  # for a lost frame; NaN for a metric that has no value per frame
    higher_is_better: bool = False
    digits: int = 3

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.higher_is_better else '↓'}"

    @property
    def sign(self) -> int:
        """Times this, lower is better."""
        return -1 if self.higher_is_better else 1

    def text(self, value: float | None) -> str:
        return "n/a" if value is None else f"{value:.{self.digits}f}"

    def pooled(self, measured: np.ndarray, lost_share: float) -> float:
        """The mean over a clip. A lost frame never scores better than one whose face was found."""
        worst = self.sign * np.max(self.sign * measured, initial=self.sign * self.penalty)
        return float(lost_share * worst + (1 - lost_share) * (measured.mean() if len(measured) else worst))


# A cosine's penalty is a stranger's, or the actor's. An error's is that of a gross failure, such as a gaping mouth.
ID_SIMILARITY = Metric("id_similarity", "ID similarity", "cosine", 0.0, higher_is_better=True)
ID_RETRIEVAL = Metric("id_retrieval", "ID retrieval", "share", 0.0, higher_is_better=True)
ACTOR_SIMILARITY = Metric("actor_similarity", "Actor likeness", "cosine", 1.0)
EXPRESSION = Metric("expression", "Expression", "eye distances", 0.3)
POSE = Metric("pose", "Pose", "degrees", 30.0, digits=2)
SHAPE = Metric("shape", "Shape", "eye distances", 0.3)
GAZE = Metric("gaze", "Gaze", "degrees", 45.0, digits=2)
LIGHT = Metric("light", "Light", "log units", 1.0)
VIDD = Metric("vidd", "VIDD", "distance", math.sqrt(2))
FLICKER = Metric("flicker", "Flicker", "log units", 0.3, digits=4)
LOST = Metric("lost_share", "Face lost", "share", 1.0)
FVD = Metric("fvd", "FVD", "I3D", math.nan, digits=1)
DINOV2_FRECHET = Metric("dinov2_frechet", "DINOv2 Fréchet", "not FVD", math.nan, digits=1)

OF_IDENTITY = (ID_SIMILARITY, ID_RETRIEVAL, ACTOR_SIMILARITY)
OF_ATTRIBUTES = (EXPRESSION, POSE, SHAPE, GAZE, LIGHT)
OF_CHANGE = (VIDD, FLICKER)  # between one frame and the next
OF_A_FRAME = (*OF_IDENTITY, *OF_ATTRIBUTES, *OF_CHANGE)
OF_A_CLIP = (*OF_A_FRAME, LOST)
OF_A_SET = (FVD, DINOV2_FRECHET)
ALL = (*OF_A_CLIP, *OF_A_SET)


def missing_by_reason(missing: dict[str, str]) -> dict[str, str]:
    """Each reason once, with the titles of the metrics that it explains."""
    return {
        reason: ", ".join(metric.title for metric in ALL if missing.get(metric.key) == reason)
        for reason in missing.values()
    }
