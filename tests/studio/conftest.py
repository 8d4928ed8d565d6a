import shutil
from importlib.util import find_spec

import pytest
from studio.studios import PATIENCE, Studio

_QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="session")
def start_studio(own_cache, tmp_path_factory):
    if not find_spec("gradio"):
        pytest.skip("the studio extra is not installed")
    return lambda: Studio(tmp_path_factory.mktemp("studio"))


@pytest.fixture(scope="session")
def running_studio(start_studio):
    with start_studio() as studio:
        yield studio


@pytest.fixture
def studio(running_studio):
    """With no clip and no renders."""
    yield running_studio
    (running_studio.controls / "hold").unlink(missing_ok=True)
    running_studio.call("close_clip")
    finished = running_studio.until(lambda state: not {"waiting", "running"} & {r["state"] for r in state["renders"]})
    for render in finished["renders"]:
        running_studio.call("discard", number=render["number"])


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    playwright.expect.set_options(timeout=PATIENCE * 1000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=_QUIET_CHROMIUM)


@pytest.fixture
def page(browser, studio):
    """The studio's page. It must raise no error, and ask nothing of any other origin."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, requested, errors = context.new_page(), [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(studio.address)
        yield page
    assert [url for url in requested if not url.startswith((studio.address, "data:"))] == []
    assert errors == []
