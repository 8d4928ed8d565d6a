"""Measures the watermark: how faint it is, what it survives, and its false alarms. Needs `ffmpeg` on the PATH.

python benchmarks/watermark.py MEDIA WORK [faintness] [survival] [stills] [grey] [alarms] [--only TREATMENT]

MEDIA holds `pairs.tsv`, `clips`, `portraits` and `gallery`. The swaps are kept in WORK, and made only once.
"""

import argparse
import math
import subprocess
from pathlib import Path

import numpy as np
from scipy.special import ndtr

import facedouble
from facedouble.engines import open_engine
from facedouble.jobs.casting.brief import Brief
from facedouble.jobs.casting.parts import Casting
from facedouble.jobs.rendering.renderer import Renderer
from facedouble.jobs.verifying import FALSE_ALARMS, Search
from facedouble.jobs.workshop import Workshop
from facedouble.media import open_plate
from facedouble.surface import maps
from facedouble.threads import one_thread_a_stage
from facedouble.watermark.pattern import Key, public_key

Pair = tuple[Path, Path]  # a clip and a portrait

WRONG_KEYS = 2000


def shrunk(scale: float) -> str:
    """Scaled, then cropped off centre to 85% of each side."""
    return f"scale=iw*{scale}:-1,crop=trunc(iw*0.425)*2:trunc(ih*0.425)*2:iw*0.1:ih*0.04"


def clip(filters: str = shrunk(2 / 3), seconds: float = 3, codec: str = "libx264 -crf 28") -> tuple[str, float, str]:
    return ".mp4", seconds, f"-vf {filters} -c:v {codec}"


# Each is a suffix, seconds, and ffmpeg's options.
TREATMENTS = {
    "3 s, two thirds, cropped, CRF 28": clip(),
    "and mirrored": clip(shrunk(2 / 3) + ",hflip"),
    "and at 15 frames a second": clip(shrunk(2 / 3) + ",fps=15"),
    "and made grey": clip(shrunk(2 / 3) + ",hue=s=0"),
    "and sped up by a quarter": clip(shrunk(2 / 3) + ",setpts=PTS/1.25"),
    "but 1 s": clip(seconds=1),
    "but half size": clip(shrunk(1 / 2)),
    "but preset veryfast": clip(codec="libx264 -crf 28 -preset veryfast"),
    "but CRF 33": clip(codec="libx264 -crf 33"),
    "but VP9, CRF 40": clip(codec="libvpx-vp9 -crf 40 -b:v 0 -cpu-used 5"),
    "one frame, PNG": (".png", 0, ""),
    "one frame, JPEG (-q:v 5)": (".jpg", 0, "-q:v 5"),
    "one frame, two thirds, cropped, JPEG": (".jpg", 0, f"-vf {shrunk(2 / 3)} -q:v 5"),
}


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


def remade(pairs: list[Pair], folder: Path, suffix: str, options: str) -> list[Pair]:
    """The same pairs, with other plates made from their clips."""
    folder.mkdir(parents=True, exist_ok=True)
    made = [(folder / path.with_suffix(suffix).name, portrait) for path, portrait in pairs]
    for (path, _), (plate, _) in zip(pairs, made, strict=True):
        ffmpeg("-i", path, "-an", *options.split(), plate)
    return made


def faintness(pairs: list[Pair], workshop: Workshop) -> None:
    """RGB PSNR over the face's surface, both stored as the plate is and not yet encoded; every 10th of 120 frames."""
    print("| Clip | Face, pixels | PSNR | Worst frame |\n| --- | --- | --- | --- |")
    engine = open_engine("mesh")
    for path, portrait in pairs:
        plate = open_plate(path)
        analysis, errors, sizes = workshop.analyse(plate, None), [], []
        numbers = analysis.numbers[:120]
        parts = Casting(Brief(portrait), plate, engine, workshop).parts(analysis, numbers)
        rendered = Renderer(plate, parts, analysis.people, engine, workshop).render(plate.frames(), numbers)
        for (marked, drawn), plain in zip(rendered, plate.frames(), strict=False):
            for one in drawn if marked.number % 10 == 0 else []:
                box, face = one.crop.box, (one.matte > 0.99) & (one.patch.places[..., 0] >= 0)
                plain.paste(box, maps.mix(one.crop.rgb, one.patch.rgb, one.matte), one.matte)
                errors.append(np.square(marked.read(box) - plain.read(box))[face].mean())
                sizes.append(np.ptp(one.crop.mesh[:, :2], axis=0))
        width, height = np.median(sizes, axis=0)
        mean, worst = (-10 * math.log10(error) for error in (np.mean(errors), max(errors)))
        print(f"| {path.name} | {width:.0f} × {height:.0f} | {mean:.1f} | {worst:.1f} |", flush=True)


def best_of(path: Path, workshop: Workshop) -> tuple[bool, float]:
    """Whether `verify` would find the mark, and the highest correlation."""
    key, candidates = public_key(), list(Search(path, workshop))
    found = any(one.evidence.chance(key) < FALSE_ALARMS * one.share for one in candidates)
    return found, max((part.max() for one in candidates for part in one.evidence.correlations(key)), default=0.0)


def survival(pairs: list[Pair], work: Path, only: str, workshop: Workshop) -> None:
    """Each swap is cut twice, a quarter and three quarters of the way through, or once if it is too short for that."""
    swaps = [work / path.name for path, _ in pairs]
    for (path, portrait), swap in zip(pairs, swaps, strict=True):
        if not swap.exists():
            facedouble.swap(path, portrait, swap)
    print("| Treatment | Found | Each pair's lowest correlation |\n| --- | --- | --- |")
    for name, (suffix, seconds, options) in TREATMENTS.items():
        if only not in name:
            continue
        results = []
        for swap in swaps:
            plate, treated = open_plate(swap), work / f"treated{suffix}"
            spare = max(plate.expected_frames / plate.rate - seconds, 0)
            results.append([])
            for start in (0.25 * spare, 0.75 * spare) if spare > 0.5 else (0,):
                # Trimmed after decoding, as seeking in an MPEG stream is not exact.
                cut = ["-ss", f"{start:.2f}", *(["-t", str(seconds)] if seconds else ["-frames:v", "1"])]
                command = ["-i", swap, *cut] if swap.suffix == ".mpg" else [*cut[:2], "-i", swap, *cut[2:]]
                command += ["-an", "-map_metadata", "-1", *options.split(), "-threads", "1", treated]
                ffmpeg(*command)
                results[-1].append(best_of(treated, workshop))
        found = [found for cuts in results for found, _ in cuts]
        lowest = " ".join(f"{min(best for _, best in cuts):.1f}" for cuts in results)
        print(f"| {name} | {sum(found)} of {len(found)} | {lowest} |", flush=True)


def alarms(media: Path, workshop: Workshop) -> None:
    """The real key on everything unswapped, and wrong keys on one face from each clip."""
    files = [file for name in ("clips", "portraits", "gallery") for file in sorted((media / name).rglob("*.*"))]
    searches = [(file, list(Search(file, workshop))) for file in files]
    searches = [(file, candidates) for file, candidates in searches if candidates]
    chances = [min(one.evidence.chance(public_key()) / one.share for one in found) for _, found in searches]
    alarmed = sum(chance < FALSE_ALARMS for chance in chances)
    print(
        f"{alarmed} false alarms in {len(chances)} unswapped files with a face; the least chance is {min(chances):.2g}"
    )

    clips = [found[0].evidence for file, found in searches if file.parent.name == "clips"]
    values, bounds = [], []
    for key in (Key.named(f"wrong {index}") for index in range(WRONG_KEYS)):
        values.append(np.concatenate([part.ravel() for evidence in clips for part in evidence.correlations(key)]))
        bounds += [evidence.chance(key) for evidence in clips]
    null = np.concatenate(values)
    print(f"{null.size} correlations under wrong keys: mean {null.mean():.3f}, deviation {null.std():.3f}")
    for level in (2, 3, 4):
        print(f"  over {level}: {np.mean(null > level):.2g}, against {ndtr(-level):.2g} of a normal distribution")
    for rate in (1e-1, 1e-2, 1e-3):
        print(f"  threshold set for {rate:g}: {np.mean(np.array(bounds) < rate):.2g} of {len(bounds)} searches alarm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("media", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=["faintness", "survival", "stills", "grey", "alarms"])
    parser.add_argument("--only", default="", help="the treatments whose names hold this")
    given, workshop = parser.parse_args(), Workshop()
    names = map(str.split, (given.media / "pairs.tsv").read_text().splitlines())
    pairs = [(given.media / "clips" / plate, given.media / "portraits" / portrait) for plate, portrait in names]
    given.work.mkdir(parents=True, exist_ok=True)
    with one_thread_a_stage():
        if "faintness" in given.parts:
            faintness(pairs, workshop)
        if "survival" in given.parts:
            survival(pairs, given.work, given.only, workshop)
        if "stills" in given.parts:
            stills = remade(pairs, given.work / "stills" / "plates", ".png", "-frames:v 1")
            survival(stills, given.work / "stills", "one frame", workshop)
        if "grey" in given.parts:
            grey = remade(pairs, given.work / "grey" / "plates", ".mp4", "-t 3 -vf hue=s=0 -preset veryfast -crf 14")
            survival(grey, given.work / "grey", "3 s", workshop)
        if "alarms" in given.parts:
            alarms(given.media, workshop)


if __name__ == "__main__":
    main()
