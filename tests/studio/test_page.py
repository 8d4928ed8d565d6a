"""The studio as a user meets it, in Chromium."""

import os
import shlex
import subprocess
import sys
import zipfile

import cv2
import numpy as np
import pytest
from film.plates import clip, sequence
from skimage import data
from studio.studios import HELD_AT

import facedouble
from facedouble.engines import why_not

from scenes import change_at, frames_of, person, reddened, save, scene, turned_away, write_clip

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

SIZE, LEFT, RIGHT = (400, 200), (100, 100), (300, 100)
NOSE = np.s_[106:110, 99:103]
ODD_NAME = "-it's <img src=x onerror=alert(1)> $HOME & 顔"


def settle(page):
    expect(page.locator("[aria-busy=true], .stale")).to_have_count(0)


def choose(page, button, *files):
    settle(page)
    with page.expect_file_chooser() as chooser:
        button.press("Enter")
    chooser.value.set_files(files)


def drop(page, target, file):
    settle(page)
    make = """([bytes, name]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }"""
    page.dispatch_event(target, "drop", {"dataTransfer": page.evaluate_handle(make, [[*file.read_bytes()], file.name])})


def download(page, control, folder):
    with page.expect_download() as started:
        control.press("Enter")
    started.value.save_as(file := folder / started.value.suggested_filename)
    return file


def shown(page, studio, which, folder):
    """The very file that the page shows."""
    settle(page)
    (file := folder / f"{which}.jpg").write_bytes(studio.request("/" + page.get_attribute(f"#{which}", "src")).body)
    return file


def go_to(page, number):
    page.get_by_label("Frame", exact=True).fill(str(number))
    page.keyboard.press("Enter")
    expect(page.locator("#viewer")).to_have_attribute("data-frame", str(number))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def play(page, render):
    """Waits for it to move, and gives its length."""
    button(render, "Play").press("Enter")
    video = page.locator("video")
    moved = (
        "v => new Promise((ok, fail) => { v.ontimeupdate = () => v.currentTime && ok(v.duration); v.onerror = fail; })"
    )
    seconds = video.evaluate(moved)
    page.keyboard.press("Escape")
    return seconds


def test_from_a_dropped_clip_to_a_retouched_render_and_the_command_that_does_the_same(page, studio, tmp_path):
    frames = [scene(SIZE, (0, LEFT, 1.0), (2, RIGHT, 1.0))] * 12
    plate, portrait = write_clip(tmp_path / f"{ODD_NAME}.mp4", frames), save(tmp_path / f"{ODD_NAME}.png", person(1))
    expect(page.locator("#start")).to_be_visible()
    drop(page, "#start", plate)
    expect(page.locator(".person")).to_have_count(2)
    expect(page.locator("#clip-name")).to_have_text(plate.name)
    expect(button(page, "Render")).to_be_disabled()

    left = next(p["number"] for p in studio.call("state")["value"]["clip"]["people"] if p["box"][0] < LEFT[0])
    card = page.get_by_label(f"Person {left}", exact=True)
    choose(page, button(card, "Portrait…"), portrait)
    expect(card.locator(".face")).to_have_text(portrait.name)
    go_to(page, 7)
    before, after = (shown(page, studio, which, tmp_path) for which in ("before", "after"))
    assert (facedouble.verify(before).label, facedouble.verify(after).label) == (False, True)
    before, after = frames_of(before)[0], frames_of(after)[0]
    assert change_at(before, after, LEFT) > 3
    assert change_at(before, after, RIGHT) == 0
    page.get_by_role("radio", name="Matte").check()
    matte = frames_of(shown(page, studio, "after", tmp_path))[0]
    assert matte[LEFT[::-1]].min() > 240 > 10 > matte[RIGHT[::-1]].max()
    page.get_by_role("radio", name="Wipe").check()

    def green_on_nose(number):
        go_to(page, number)
        red, green, _ = frames_of(shown(page, studio, "after", tmp_path))[0][NOSE].mean(axis=(0, 1))
        return green > red

    keyframe = download(page, button(page, "Download to retouch"), tmp_path)
    assert (keyframe.name, facedouble.verify(keyframe).label) == ("000007.png", True)
    assert not green_on_nose(1)
    save(keyframe, cv2.circle(frames_of(keyframe)[0], (101, 108), 7, (40, 200, 40), -1))
    drop(page, "#stage", keyframe)
    expect(button(page, "Retouched keyframe at frame 7")).to_be_visible()
    assert green_on_nose(1)
    button(page, "Add keyframe").press("Enter")
    expect(button(page, "Your keyframe at frame 1")).to_be_visible()
    assert (green_on_nose(1), green_on_nose(9)) == (False, True)
    button(page, "Your keyframe at frame 1").click()
    button(page, "Remove keyframe").press("Enter")
    expect(button(page, "Add keyframe")).to_be_visible()
    assert green_on_nose(1)

    button(card, "Synthetic face").press("Enter")
    expect(page.locator("#keyframe-status")).to_contain_text("Set aside: 1 keyframe")
    assert not green_on_nose(7)
    choose(page, button(card, "Portrait…"), portrait)
    expect(button(page, "Retouched keyframe at frame 7")).to_be_visible()

    page.get_by_label("Lossless").check()
    button(page, "Render").press("Enter")
    render = page.locator(".render")
    expect(render).to_contain_text("Done")
    links = [render.get_by_role("link", name=name) for name in ("Download", "Matte", "Layer")]
    files = [download(page, link, tmp_path) for link in links]
    assert all(facedouble.verify(file).label for file in files)
    red, green, _ = frames_of(files[0])[1][NOSE].mean(axis=(0, 1))
    assert green > red

    page.get_by_text("The same from the command line").press("Enter")
    line = page.locator("#command").text_content()
    own = f"{shlex.quote(sys.executable)} -m "
    subprocess.run(own + line, shell=True, cwd=studio.home, check=True, capture_output=True)
    for file, ending in zip(files, (".swapped.mp4", ".matte.mov", ".layer.mov"), strict=True):
        assert np.array_equal(frames_of(studio.home / (ODD_NAME + ending)), frames_of(file))


def test_renders_queue_outlast_a_reload_can_be_cancelled_and_play_whatever_the_codec(page, studio, tmp_path):
    clip(studio.home / "prores.mov", "prores_ks", "yuv422p10le", frames=20)
    page.get_by_label("Or name a large clip").fill("prores.mov")
    page.keyboard.press("Enter")
    button(page, "Synthetic face").press("Enter")
    go_to(page, 11)
    (studio.controls / "hold").touch()
    button(page, "Render").click()
    for count in (2, 3):
        settle(page)
        button(page, "Queue another render").click()
        expect(page.locator(".render")).to_have_count(count)
    page.reload()
    expect(page.locator("#viewer")).to_have_attribute("data-frame", "11")
    first, second, third = (page.locator(".render").nth(index) for index in range(3))
    expect(first).to_contain_text(f"Rendering: {HELD_AT} of 20")
    expect(first).to_contain_text(" left")
    expect(second).to_contain_text("Waiting")
    for render in (second, first):
        button(render, "Cancel").press("Enter")
        expect(render).to_contain_text("Cancelled")
    (studio.controls / "hold").unlink()
    expect(third).to_contain_text("Done")
    assert play(page, third) == pytest.approx(20 / 25, abs=0.05)
    assert len([*studio.temporary.rglob("*.swapped.*")]) == 1
    assert not [*studio.temporary.rglob(".facedouble-*")]


def test_a_sequence_goes_by_its_own_numbers_and_downloads_with_its_label(page, studio, tmp_path):
    (folder := studio.home / "plates").mkdir()
    sequence(folder, ".dpx")
    page.get_by_label("Or name a large clip").fill("plates/plate.####.dpx")
    page.keyboard.press("Enter")
    button(page, "Synthetic face").press("Enter")
    expect(page.locator("#viewer")).to_have_attribute("data-frame", "1001")
    button(page, "Render").click()
    expect(render := page.locator(".render")).to_contain_text("Done")
    assert play(page, render) > 0
    with zipfile.ZipFile(download(page, render.get_by_role("link", name="Download"), tmp_path)) as archive:
        archive.extractall(tmp_path)
    assert len(frames_of(tmp_path / "plate.swapped")) == 3
    assert facedouble.verify(tmp_path / "plate.swapped").label


def test_marks_lead_to_cuts_and_misses_by_click_and_by_key_at_any_width(page, studio, tmp_path):
    path = [(100 + 3 * number, 100) for number in range(46)]
    frames = [scene(SIZE, (0, at, 0.9), backdrop=data.coffee()[:200, :400]) for at in path]
    frames[8:40] = [turned_away(frame, at, 0.9) for frame, at in zip(frames[8:40], path[8:], strict=False)]
    plate = write_clip(tmp_path / "shot.mp4", frames + [data.rocket()[:200, :400]] * 12)
    choose(page, button(page, "Choose a clip"), plate)
    expect(button(page.locator(".person").first, "Portrait…")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    missed, viewer = page.locator("#marks .missed").first, page.locator("#viewer")
    expect(missed).to_be_visible()
    first_missed = studio.call("state")["value"]["clip"]["people"][0]["missed"][0][0]
    assert 6 <= first_missed <= 12

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    button(page, "Cut at frame 46").click()
    expect(viewer).to_have_attribute("data-frame", "46")
    missed.click()
    expect(viewer).to_have_attribute("data-frame", str(first_missed))
    expect(page.locator("#keyframe-status")).to_contain_text("their own face")
    for key, number in (("End", 57), ("[", 46), (".", 47), ("ArrowLeft", 46), ("Home", 0)):
        page.keyboard.press(key)
        expect(viewer).to_have_attribute("data-frame", str(number))
    page.get_by_label("Wipe between").press("Home")
    expect(page.locator("#after")).to_have_css("clip-path", "inset(0px 0px 0px 0%)")


def test_errors_are_the_commands_own_lines_and_engines_say_why_they_cannot_run(page, studio, plate, tmp_path):
    alert = page.get_by_role("alert")

    def line_of(*arguments):
        with pytest.raises(facedouble.InputError) as refusal:
            facedouble.swap(*arguments, output=tmp_path / "out.mp4")
        return str(refusal.value).replace(f"{tmp_path}{os.sep}", "")

    (junk := tmp_path / "<b>junk.mp4").write_text("no video")
    choose(page, button(page, "Choose a clip"), junk)
    expect(alert).to_have_text(line_of(junk, "synthetic"))
    choose(page, button(page, "Choose a clip"), write_clip(tmp_path / "red.mp4", [reddened(frames_of(plate)[0])] * 3))
    expect(alert).to_contain_text("red.mp4, frame 0: refused")

    choose(page, button(page, "Choose a clip"), plate)
    faceless = save(tmp_path / "cat.png", data.rocket())
    choose(page, button(page, "Portrait…"), faceless)
    expect(alert).to_have_text(line_of(plate, faceless))
    choose(page, button(page, "Portrait…"), save(tmp_path / "red.png", reddened(person(1))))
    expect(alert).to_contain_text("red.png: refused")
    expect(page.locator(".face")).to_have_text("Keeps their own face")
    settle(page)
    button(page, "Synthetic face").press("Enter")
    expect(button(page, "Put back retouched")).to_be_enabled()
    choose(page, button(page, "Put back retouched"), save(tmp_path / "3.png", reddened(frames_of(plate)[3])))
    expect(alert).to_contain_text("3.png: refused")
    expect(page.locator("#marks .retouched")).to_have_count(0)

    page.get_by_text("Engine: mesh").press("Enter")
    expect(page.locator("#engines")).to_contain_text(why_not("hifivfs"))
    expect(page.get_by_role("radio", name="hifivfs")).to_be_disabled()
    expect(page.get_by_role("radio", name="mesh").first).to_be_enabled()


def test_a_page_of_another_origin_can_neither_drive_nor_read_the_studio(browser, studio, plate):
    studio.call("open_upload", uploads=studio.upload(plate), colorspace="")
    thumbnail = studio.until(lambda state: state["clip"])["clip"]["people"][0]["thumbnail"]
    with browser.new_context() as context:
        other = context.new_page()
        # The same server under its other name is another origin, and this page of it is the test's own.
        elsewhere = studio.address.replace("127.0.0.1", "localhost") + "elsewhere"
        other.route(elsewhere, lambda route: route.fulfill(body="<p>Another site</p>", content_type="text/html"))
        context.grant_permissions(["local-network-access"])  # so that it is the studio that refuses, not Chromium
        other.goto(elsewhere)
        # A form is what any site may post anywhere, and Gradio by itself would take it.
        post = """([url, name]) => {
            const body = new FormData();
            body.append("files", new Blob([name]), name);
            return fetch(url + "gradio_api/upload", {method: "POST", mode: "no-cors", body}).catch(() => {});
        }"""
        other.evaluate(post, [studio.address, "posted-foreign"])
        other.evaluate(post, ["/", "posted-own"])
        assert [file.name for file in studio.temporary.rglob("posted-*")] == ["posted-own"]
        loads = "src => Object.assign(new Image(), {src}).decode().then(() => true, () => false)"
        assert not other.evaluate(loads, studio.address + thumbnail)
        assert other.evaluate(loads, "/" + thumbnail)
