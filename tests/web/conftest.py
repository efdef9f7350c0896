import pytest

from tests.web.serving import PATIENCE, chromium


@pytest.fixture(autouse=True)
def no_real_state_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HUECUT_STATE_DIR", str(tmp_path_factory.getbasetemp() / "state"))


# Playwright keeps an event loop running, which must be gone before other folders' tests run.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """Pages with storage of their own. A script error, a breach of the content security policy
    or a request to another host fails the test."""
    contexts, problems = [], []

    def watch_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:http://127.0.0.1:", "file:")):
            problems.append(f"request to {request.url}")

    def watch_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            problems.append(message.text)

    def open_page(width=1200, height=760, *, touch=False, beside=None):
        """With `beside`, another tab of that page's browser."""
        if not beside:
            viewport = {"width": width, "height": height}
            contexts.append(browser.new_context(viewport=viewport, has_touch=touch))
            contexts[-1].grant_permissions(["clipboard-read", "clipboard-write"])
        page = (beside.context if beside else contexts[-1]).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", watch_console)
        page.on("request", watch_request)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems
