"""Times the studio's previews, through the Python API and through the page. Needs Playwright and `chromium`.

python benchmarks/studio_speed.py PLATE PORTRAIT PORTRAIT ...    a 1080p plate; every portrait counts as one change
python benchmarks/studio_speed.py --screenshot docs/studio.jpg   remakes the manual's picture from the demo's inputs

A scrub is a jump to a random frame. In the page, a time ends when both pictures are decoded and in place.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import facedouble
from facedouble.provenance import Delivery

SCRUBS = 40
PATIENCE = 3_600_000  # ms

# Does something to the page, and gives the milliseconds until the viewer has changed.
UNTIL_SHOWN = """(event) => new Promise((done) => {
    const started = performance.now();
    new MutationObserver(() => done(performance.now() - started))
        .observe(document.querySelector("#viewer"), {attributeFilter: ["data-frame"]});
    event();
})"""
SCRUB = f"""(number) => ({UNTIL_SHOWN})(() => {{
    Object.assign(document.querySelector("#scrub"), {{value: number}}).dispatchEvent(new Event("input"));
}})"""
AWAIT_PORTRAIT = f"""() => document.querySelector("#picker").addEventListener(
    "change", () => window.waited = ({UNTIL_SHOWN})(() => {{}}), {{once: true, capture: true}})"""


def row(what: str, times: list[float]) -> None:
    print(f"| {what} | {statistics.median(times):.0f} ms | {max(times):.0f} ms |", flush=True)


def through_the_api(plate: Path, portraits: list[Path], clock: Callable[[], float]) -> list[int]:
    """Returns the frames that it jumped to."""
    with facedouble.open_preview(plate) as preview, tempfile.TemporaryDirectory() as folder:
        shown = [number for first, last in preview.people[0].frames for number in range(first, last + 1)]
        numbers = random.Random(0).sample(shown[1:], min(SCRUBS, len(shown) - 1))
        steps = [(portrait, shown[0]) for portrait in portraits] + [(None, number) for number in numbers]
        times = []
        for step, (portrait, number) in enumerate(steps):
            started = clock()
            if portrait:
                rehearsal = preview.rehearse(portrait, who=1)
            preview.write_before(number, Path(folder, f"before{step}.jpg"))
            rehearsal.write_after(number, Path(folder, f"after{step}.jpg"))
            times.append(1000 * (clock() - started))
    row("Scrub, Python API", times[len(portraits) :])
    row("Change of portrait, Python API", times[: len(portraits)])
    return numbers


@contextmanager
def studio_page(home: Path) -> Iterator[Page]:
    command = [sys.executable, "-m", "facedouble", "studio", "--port", "0"]
    with subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE, text=True) as studio, sync_playwright() as driver:
        try:
            quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
            page = browser.new_page(viewport={"width": 1280, "height": 740})
            page.set_default_timeout(PATIENCE)
            page.goto(studio.stdout.readline().split()[-1])
            yield page
        finally:
            studio.terminate()


def settle(page: Page) -> None:
    page.wait_for_selector("body:not(:has([aria-busy=true], .stale)) #viewer[data-frame]")


def through_the_page(plate: Path, portraits: list[Path], numbers: list[int]) -> None:
    with studio_page(plate.resolve().parent) as page:
        page.fill("#path", plate.resolve().name)
        page.keyboard.press("Enter")
        changes = []
        for portrait in portraits:
            settle(page)
            page.evaluate(AWAIT_PORTRAIT)
            with page.expect_file_chooser() as chooser:
                page.locator(".portrait").first.click()
            chooser.value.set_files(portrait)
            changes.append(page.evaluate("window.waited"))
        settle(page)
        row("Scrub, in the page", [page.evaluate(SCRUB, number) for number in numbers])
        row("Change of portrait, in the page", changes)


def screenshot(output: Path) -> None:
    """It shows a swapped face, so it is labelled like any output."""
    with tempfile.TemporaryDirectory() as home, studio_page(Path(home)) as page:
        page.emulate_media(color_scheme="dark")
        page.click("#open-demo")
        page.click(".synthetic")
        page.wait_for_selector(".cast")
        page.evaluate(SCRUB, 37)
        page.click("#toggle-keyframe")
        settle(page)
        page.click("#render")
        page.wait_for_selector(".render[data-state=done]")
        page.mouse.move(0, 0)
        page.screenshot(path=(taken := Path(home, "page.png")))
        with Delivery(output, [output], [], overwrite=True) as delivery:
            Image.open(taken).convert("RGB").save(delivery.scratch_output, quality=85, subsampling=0, optimize=True)
            delivery.publish([delivery.scratch_output], engine="mesh")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("plate", type=Path, nargs="?")
    parser.add_argument("portraits", type=Path, nargs="*")
    parser.add_argument("--cpu", action="store_true", help="CPU time of the API alone, for a machine that is busy")
    parser.add_argument("--screenshot", type=Path)
    given = parser.parse_args()
    if given.screenshot:
        return screenshot(given.screenshot)
    if not given.portraits:
        parser.error("name a plate and some portraits")
    print("| | Median | Slowest |\n| --- | --- | --- |")
    numbers = through_the_api(given.plate, given.portraits, time.process_time if given.cpu else time.perf_counter)
    if not given.cpu:
        through_the_page(given.plate, given.portraits, numbers)


if __name__ == "__main__":
    main()
