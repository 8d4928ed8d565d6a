"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Plate = Annotated[Path, Argument(help="A video, a still, or a sequence: plate.####.exr, plate.%04d.exr or its folder.")]
Plates = Annotated[
    list[Path], Argument(metavar="PLATE", help="Videos, stills, sequences (plate.####.exr) or a folder of clips.")
]
Output = Annotated[Path | None, Option("-o", "--output", help="By default, beside the plate.")]
Face = Annotated[
    str | None,
    Option(
        metavar="PORTRAIT|FOLDER|synthetic[:SEED]", help="The face to put in, such as her.jpg or synthetic:7,woman,45y."
    ),
]
Who = Annotated[str | None, Option(metavar="N[,M]|PICTURE|all", help="Whom to replace, as `faces` numbers them.")]
Cast = Annotated[list[str] | None, Option(metavar="WHO=FACE", help="A different face for each; repeat it.")]
Start = Annotated[str | None, Option(metavar="FRAME|TIME", help="First frame to change: 120, 4.5s or 1:02.5.")]
End = Annotated[str | None, Option(metavar="FRAME|TIME", help="Last frame to change.")]
Interval = Annotated[int | None, Option(metavar="N", help="A keyframe every N frames, not where the face changes.")]
Editor = Annotated[Path | None, Option(metavar="ONNX", help="An inswapper-style file that makes the keyframes.")]
Codec = Annotated[str | None, Option(metavar="prores|dnxhr|h264|hevc", help="By default, the plate's own.")]
Lossless = Annotated[bool, Option("--lossless", help="Keep every pixel outside the matte bit for bit.")]
Colorspace = Annotated[str | None, Option(metavar="NAME", help="The plate's OpenColorIO colour space.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an existing output.")]
Consent = Annotated[Path | None, Option(metavar="FILE", help="A release form, whose hash goes in the label.")]
Cluster = Annotated[str | None, Option(metavar="local|ADDRESS", help="Share the work out over a Ray cluster.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
