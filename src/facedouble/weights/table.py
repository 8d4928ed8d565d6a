"""Every model, once: what it is for, where it comes from, its hash and its licence."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from facedouble.weights.sources import HubRepository, OwnFile, Wheel


@dataclass(frozen=True)
class Model:
    name: str
    purpose: str
    source: Wheel | HubRepository | OwnFile
    member: str  # its path inside the source
    sha256: str
    licence: str
    required: bool = True
    substitute: str | None = None  # a file of this name in the user's folder is taken in its place, with no hash check
    on_demand: bool = False  # large and seldom needed, so only the job that uses it fetches it
    saved_as: str | None = None  # for a member whose own name says nothing

    @property
    def file_name(self) -> str:
        return self.saved_as or PurePosixPath(self.member).name


@dataclass(frozen=True)
class Pipeline:
    """A diffusion backbone: a folder in diffusers' layout, with no hash of ours. A job fetches the parts it needs."""

    name: str
    purpose: str
    source: HubRepository
    licence: str
    denoiser: str  # the part without which a copy is of no use

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.source.repository).name


# Later wheels carry no models, and depending on this one would pin NumPy 1, protobuf 4 and libGL.
MEDIAPIPE = Wheel("mediapipe==0.10.21")
NUDENET = Wheel("nudenet==3.4.2")

MODELS = {
    model.name: model
    for model in (
        Model(
            name="face_detector",
            purpose="Finds faces",
            source=MEDIAPIPE,
            member="mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite",
            sha256="2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
            licence="Apache-2.0",
        ),
        Model(
            name="close_detector",
            purpose="Gives a second opinion on what may be a face, for hiding",
            source=MEDIAPIPE,
            member="mediapipe/modules/face_detection/face_detection_short_range.tflite",
            sha256="bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
            licence="Apache-2.0",
        ),
        Model(
            name="face_mesh",
            purpose="Places 478 points on a face",
            source=MEDIAPIPE,
            member="mediapipe/modules/face_landmark/face_landmark_with_attention.tflite",
            sha256="e06a804e0144f9929eda782122916b35d60c697c3c9344013ca2bbe76a6ce2b4",
            licence="Apache-2.0",
        ),
        Model(
            name="guard",
            purpose="Finds explicit material",
            source=NUDENET,
            member="nudenet/320n.onnx",
            sha256="c15d8273adad2d0a92f014cc69ab2d6c311a06777a55545f2c4eb46f51911f0f",
            licence="AGPL-3.0 by its licence file, MIT by its metadata",
        ),
        Model(
            name="recogniser",
            purpose="Tells who is who across cuts",
            source=HubRepository("opencv/face_recognition_sface"),
            member="face_recognition_sface_2021dec.onnx",
            # From this file's Git LFS pointer in the opencv/opencv_zoo repository.
            sha256="0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
            licence="Apache-2.0",
            required=False,
            substitute="recogniser.onnx",
        ),
        Model(
            name="i3d",
            purpose="Describes videos for FVD",
            source=OwnFile("your own ONNX export of StyleGAN-V's I3D"),
            member="i3d.onnx",
            sha256="",  # no two exports are the same file
            licence="That of the weights that you export",
            required=False,
            substitute="i3d.onnx",
            on_demand=True,
        ),
        Model(
            name="dinov2",
            purpose="Describes videos for a Fréchet distance where there is no I3D",
            source=HubRepository("facebook/dinov2-small"),
            member="model.safetensors",
            sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            licence="Apache-2.0",
            required=False,
            on_demand=True,
            saved_as="dinov2-small.safetensors",
        ),
    )
}

PIPELINES = {
    pipeline.name: pipeline
    for pipeline in (
        Pipeline(
            name="wan_vace_1.3b",
            purpose="LivingSwap's backbone",
            source=HubRepository("Wan-AI/Wan2.1-VACE-1.3B-diffusers"),
            licence="Apache-2.0",
            denoiser="transformer",
        ),
        Pipeline(
            name="wan_vace_14b",
            purpose="LivingSwap's backbone at the paper's size",
            source=HubRepository("Wan-AI/Wan2.1-VACE-14B-diffusers"),
            licence="Apache-2.0",
            denoiser="transformer",
        ),
        Pipeline(
            name="svd",
            purpose="HiFiVFS's backbone",
            source=HubRepository("stabilityai/stable-video-diffusion-img2vid-xt"),
            licence="Stability AI's own licence",
            denoiser="unet",
        ),
    )
}
