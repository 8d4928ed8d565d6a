"""Remakes the README's picture: the demo's before and after as a small, labelled JPEG.

python benchmarks/demo_picture.py docs/demo.jpg
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

import facedouble
from facedouble.provenance import label, sidecar_for

if __name__ == "__main__":
    output = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        report = facedouble.demo(folder)
        Image.open(Path(folder, "before-after.png")).resize((900, 600), Image.Resampling.LANCZOS).save(
            output, quality=88
        )
    label([output], engine=report.engine, sidecar=sidecar_for(output))
