"""Times every kind of plate and every command, on inputs made from one clip. Needs `ffmpeg` on the PATH.

python benchmarks/suite.py CLIP PORTRAIT FOLDER [CASE ...] [--runs 3]

CLIP is about ten seconds of one person in the middle of a 16:9 frame. FOLDER keeps the inputs between runs.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import FACEDOUBLE, FFMPEG, H264, Stopwatch

HD = "scale=1920:1080"
LINEAR = "format=gbrp16le,lutrgb=gammaval(2.2):gammaval(2.2):gammaval(2.2)"
HEVC = ["-c:v", "libx265", "-preset", "superfast", "-crf", "14", "-x265-params", "log-level=none"]
PRORES = ["-c:v", "prores", "-profile:v", "3"]
EXR = ["-c:v", "exr", "-compression", "zip16", "-format", "half"]


@dataclass(frozen=True)
class Case:
    file: str
    filters: str
    codec: list[str]  # for the input, and for the transcode beside the swap
    repeats: int = 1
    on_request: bool = False


CASES = {
    "still": Case("still.jpg", f"{HD},trim=end_frame=1", ["-q:v", "2"]),
    "360p": Case("360.mp4", "scale=640:360", H264),
    "720p": Case("720.mp4", "scale=1280:720", H264),
    "1080p": Case("1080.mp4", HD, H264, repeats=2),
    "4K close-up": Case("4k.mp4", "trim=duration=5,crop=iw*0.6:ih*0.6:iw*0.2:ih*0.1,scale=3840:2160", H264),
    "HEVC, 10-bit": Case("hevc.mov", f"{HD},format=yuv420p10le", HEVC),
    "ProRes": Case("prores.mov", f"{HD},format=yuv422p10le", PRORES),
    "EXR": Case("exr/plate.%04d.exr", f"trim=duration=2,{HD},{LINEAR}", EXR),
    "six faces": Case("six.mp4", "crop=ih*32/27:ih,scale=640:540,split=6,xstack=grid=3x2", H264),
    "many cuts": Case("cuts.mp4", f"{HD},hflip=enable='mod(floor(n/20),2)'", H264),
    "3 minutes": Case("3.mp4", HD, H264, repeats=20, on_request=True),
    "10 minutes": Case("10.mp4", HD, H264, repeats=64, on_request=True),
    "30 minutes": Case("30.mp4", HD, H264, repeats=192, on_request=True),
}
COMMANDS = "commands"
WARM_CALL = """
import sys, facedouble
plate, face, output = sys.argv[1:]
facedouble.swap(face, face, output.replace("%", "") + ".png", overwrite=True)
print(facedouble.swap(plate, face, output, who="all", overwrite=True).seconds)
"""


def made(case: Case, clip: Path, folder: Path) -> Path:
    path = folder / case.file
    if not path.exists() and not any(path.parent.glob("*.exr")):
        path.parent.mkdir(exist_ok=True)
        once = path.with_stem("once") if case.repeats > 1 else path
        subprocess.run([*FFMPEG, "-i", clip, "-an", "-filter_complex", case.filters, *case.codec, once], check=True)
        if case.repeats > 1:
            subprocess.run([*FFMPEG, "-stream_loop", str(case.repeats - 1), "-i", once, "-c", "copy", path], check=True)
    return path


def swap_row(name: str, plate: Path, portrait: Path, watch: Stopwatch, out: Path, runs: int) -> str:
    plain, swapped = out / f"plain.{plate.name}", out / plate.name
    transcode = [*FFMPEG, "-i", plate, *CASES[name].codec, plain]
    swap = [*FACEDOUBLE, "swap", plate, "--face", portrait, "--who", "all", "-o", swapped, "--overwrite"]
    theirs, ours = watch.in_turn([transcode, swap], runs)
    watch.forget()
    python = ""
    if not CASES[name].on_request:
        call = [sys.executable, "-c", WARM_CALL, plate, portrait, swapped]
        python = f"{float(subprocess.check_output(call)):.1f}"
    probe = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0", plate]
    return (
        f"| {name} | {float(subprocess.check_output(probe)):.1f} | {theirs.seconds:.1f} | {ours.seconds:.1f} "
        f"| {ours.seconds / theirs.seconds:.2f} | {python} | {ours.cpu_seconds:.1f} | {ours.megabytes:.0f} MB |"
    )


def command_rows(plate: Path, portrait: Path, watch: Stopwatch, out: Path, runs: int) -> list[str]:
    result, face = out / "result.mp4", ["--face", portrait]
    commands = {
        "--help": [],
        "swap": [plate, *face, "-o", result, "--overwrite"],
        "hide": [plate, "-o", out / "hidden.mp4", "--overwrite"],
        "faces": [plate, "-o", out / "sheet.png", "--overwrite"],
        "keyframes": [plate, *face, "-o", out / "keys", "--overwrite"],
        "verify": [result],
        "evaluate": [plate, result, *face],
    }
    costs = watch.in_turn([[*FACEDOUBLE, name, *words] for name, words in commands.items()], runs)
    first = watch.once([*FACEDOUBLE, "swap", *commands["swap"]], NUMBA_CACHE_DIR=str(out / "kernels"))
    named = [*zip(commands, costs, strict=True), ("swap, with kernels to compile", first)]
    return [f"| {name} | {cost.seconds:.1f} | {cost.megabytes:.0f} MB |" for name, cost in named]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("clip", "portrait", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join([*CASES, COMMANDS]))
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    names = given.cases or [*(name for name, case in CASES.items() if not case.on_request), COMMANDS]
    given.folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
        out, watch = Path(scratch), Stopwatch(Path(scratch))
        print("| Plate | Its seconds | ffmpeg | Command | Ratio | Python, warm | CPU seconds | Peak memory |")
        print("| --- " * 8 + "|")
        for name in (name for name in names if name != COMMANDS):
            plate = made(CASES[name], given.clip, given.folder)
            print(swap_row(name, plate, given.portrait, watch, out, given.runs), flush=True)
        if COMMANDS in names:
            rows = command_rows(made(CASES["720p"], given.clip, given.folder), given.portrait, watch, out, given.runs)
            print("\n| Command, at 720p | Seconds | Peak memory |\n| --- | --- | --- |", *rows, sep="\n")


if __name__ == "__main__":
    main()
