"""Who may talk to either site. Foreign names here are only headers sent to our own server."""

import signal
import socket
import subprocess
import sys

import httpx
import pytest

from huecut.web.site import link
from tests.web.rating.studies import make_study
from tests.web.serving import huecut, running


@pytest.fixture(scope="module", params=["view", "rate"])
def site(request, tmp_path_factory):
    command = ["view"]
    if request.param == "rate":
        command = ["rate", "serve", make_study(tmp_path_factory.mktemp("study"))]
    with running(*command) as server, httpx.Client(base_url=server.link, trust_env=False) as client:
        yield client


def test_the_default_is_loopback_with_a_strict_policy(site):
    assert site.base_url.host == "127.0.0.1"
    policy = site.get("").raise_for_status().headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert not any(loophole in policy for loophole in ("unsafe", "*", "http", "data:"))


@pytest.mark.parametrize(
    "header, value, status",
    [
        ("Host", "localhost:9000", 200),  # through a tunnel
        ("Host", "[::1]:9000", 200),
        ("Host", "other.example", 403),
        ("Host", "localhost.other.example", 403),
        ("Host", "localhost:1@other.example", 403),
        ("Host", "192.0.2.1", 403),
        ("Origin", "http://other.example", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
    ],
)
def test_hosts_and_origins(site, header, value, status):
    assert site.get("", headers={header: value}).status_code == status


def test_nothing_is_served_without_the_whole_link(site):
    secret = site.base_url.path.strip("/")
    assert len(secret) == 32
    for path in "/", "/study", "/offer", "/static/shared/base.css", f"/{secret[:-1]}/", "/é/":
        reply = site.get(site.base_url.copy_with(path=path))
        assert reply.status_code == 404
        assert secret not in reply.text + str(reply.headers)
    assert site.get(str(site.base_url).rstrip("/"), follow_redirects=True).url == site.base_url


def test_a_study_under_a_public_name_still_needs_its_link(tmp_path):
    with running("rate", "serve", make_study(tmp_path), "--public-name", "lab.example") as server:
        public = httpx.URL(server.link)
        assert public.host == "lab.example"
        own, host = public.copy_with(host="127.0.0.1"), f"lab.example:{public.port}"
        with httpx.Client(headers={"Host": host}, trust_env=False) as client:
            assert client.get(own, headers={"Origin": f"http://{host}"}).status_code == 200
            assert client.get(own, headers={"Origin": "http://other.example"}).status_code == 403
            assert client.get(own, headers={"Host": "other.example"}).status_code == 403
            assert client.get(own.copy_with(path="/study")).status_code == 404


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="this system has no SIGHUP")
def test_a_study_under_nohup_outlives_its_terminal(tmp_path):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)  # The server inherits it.
    try:
        with running("rate", "serve", make_study(tmp_path)) as server:
            server.process.send_signal(signal.SIGHUP)
            assert httpx.get(server.link, trust_env=False, timeout=60).status_code == 200
    finally:
        signal.signal(signal.SIGHUP, before)


def test_links_name_an_address_that_others_can_use():
    assert link("0.0.0.0", 80, "s", ()) == f"http://{socket.gethostname()}:80/s/"
    assert link("::1", 80, "s", ()) == "http://[::1]:80/s/"


def test_a_port_in_use_is_one_line(tmp_path, capsys):
    study = make_study(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert huecut("rate", "serve", study, "--port", taken.getsockname()[1]) == 1
    assert "choose another --port" in capsys.readouterr().err


def test_without_the_extra_the_command_says_how_to_get_it():
    script = "import sys; sys.modules['fastapi'] = None; import huecut.cli as c; c.main(['view'])"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, ".[web]" in run.stderr) == (1, True)


def test_stopping_in_the_middle_of_a_request_prints_no_error(capfd):
    with running("view") as server:
        url = httpx.URL(server.link)
        with socket.create_connection((url.host, url.port)) as client:
            head = "Host: 127.0.0.1\r\nContent-Length: 9\r\nExpect: 100-continue"
            client.sendall(f"PUT {url.path}session HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert b"100" in client.recv(99)  # The server now waits for the body.
            server.process.terminate()
            server.process.wait()
    assert "ERROR" not in capfd.readouterr().err
