"""The raters' site over real HTTP."""

import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from secrets import token_hex

import httpx
import pytest

from huecut.web.rating.study import shuffled_trials
from huecut.web.site import STATIC
from tests.web.rating.studies import SEGMENTS, ballot, make_study, reported, segments_in
from tests.web.serving import huecut, running

VARYING = ("date", "content-length")  # with the clock, and with the picture that is shown


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("study"), 6, tuple(SEGMENTS))


@pytest.fixture(scope="module")
def site(study):
    with (
        running("rate", "serve", study) as server,
        httpx.Client(base_url=server.link, trust_env=False) as client,
    ):
        yield client


def join(site, name=None):
    rater = f"raters/{token_hex(16)}"
    site.put(rater, json={"name": name or token_hex(4)}).raise_for_status()
    return rater


def test_trials_cover_every_pair_once_with_balanced_sides_in_a_fresh_order():
    trials = shuffled_trials(range(10), "abc")
    assert sorted((image, *sorted(pair)) for image, *pair in trials) == [
        (image, *pair) for image in range(10) for pair in ("ab", "ac", "bc")
    ]
    assert set(Counter((left, right) for _, left, right in trials).values()) == {5}
    assert trials != shuffled_trials(range(10), "abc")


def test_nothing_that_a_rater_receives_tells_the_method(site):
    rater = join(site)
    site.put(f"{rater}/0", json=ballot())
    files = [*(STATIC / "rating").iterdir(), *(STATIC / "shared").iterdir()]
    paths = ["", "study", rater, *(f"static/{file.parent.name}/{file.name}" for file in files)]
    for path in paths:
        text = site.get(path).raise_for_status().text.lower()
        assert not any(name in text for name in ("quarters", "halves", "hcpc", "photo0"))
    assert site.get(rater).json()["answers"] == {"0": ballot()}

    headers, chunks, lefts = set(), set(), []
    for position in range(18):
        for side in "left", "right":
            reply = site.get(f"{rater}/{position}/{side}/colors.png")
            headers.add(tuple(h for h in reply.headers.items() if h[0] not in VARYING))
            chunks.add(tuple(dict.fromkeys(png_chunks(reply.content))))
            lefts += [segments_in(reply.content)] * (side == "left")
    assert len(headers) == 1
    assert chunks == {(b"IHDR", b"IDAT", b"IEND")}
    assert Counter(lefts) == {1: 6, 2: 6, 4: 6}


def png_chunks(png):
    at = 8
    while at < len(png):
        yield png[at + 4 : at + 8]
        at += 12 + int.from_bytes(png[at : at + 4])


def test_raters_reach_no_report_and_no_other_file(site, study):
    reported(study)
    for path in (
        *("report", "report.html", "report/report.csv", "votes.csv", "study.db", "raters"),
        *("docs", "openapi.json", "static/explorer/main.js"),
        "static/rating/%2e%2e/%2e%2e/rating/report.html",
    ):
        assert site.get(path).status_code == 404, path


def test_joining_and_voting_can_be_repeated(site, study, capsys):
    rater = join(site, "repeater")
    first = site.get(f"{rater}/0/left/colors.png").content
    assert site.put(rater, json={"name": "repeater"}).status_code == 200
    assert site.get(f"{rater}/0/left/colors.png").content == first
    for answer in ballot(), ballot(), ballot("comparable"):
        assert site.put(f"{rater}/0", json=answer).status_code == 204
    votes = [row for row in reported(study, "votes.csv") if row["rater"] == "repeater"]
    assert [row["winner"] for row in votes] == ["comparable"]
    assert huecut("rate", "raters", study) == 0
    assert f"#{rater.removeprefix('raters/')}      1 of 18  repeater" in capsys.readouterr().out


@pytest.mark.parametrize(
    "first, second",
    [("Éva", "éva"), ("Zoë", "ZOE\u0308"), ("Groß", "GROSS"), ("a b", "a \u00a0B"), ("Ж", "ж")],
)
def test_names_that_differ_in_case_or_encoding_are_one(site, first, second):
    join(site, first)
    assert "already joined" in site.put(f"raters/{token_hex(16)}", json={"name": second}).text


def test_a_vote_replaces_only_what_its_page_has_seen(site):
    rater, first, second = join(site), ballot("left"), ballot("right")
    for answer, replaces, status, stored in (
        (first, [], 204, first),
        (first, [], 204, first),
        (second, [], 409, first),
        (second, [ballot("comparable")], 409, first),
        (second, [ballot("comparable"), first], 204, second),
    ):
        assert site.put(f"{rater}/0", json={**answer, "replaces": replaces}).status_code == status
        assert site.get(rater).json()["answers"] == {"0": stored}


def test_bad_requests_get_a_message_and_store_nothing(site):
    rater, stranger = join(site, "taken"), f"raters/{token_hex(16)}"
    for path, body, status, cause in (
        (stranger, {"name": " Taken "}, 400, "already joined"),
        (stranger, {"name": "  "}, 400, "Please give your name"),
        (stranger, {"name": "\u200b"}, 400, "Please give your name"),
        (stranger, {"name": "x" * 81}, 400, "at most 80"),
        (stranger, {"name": "\x1b[2J"}, 400, "ordinary characters"),
        (stranger, {"name": "x" * 20_000}, 413, "limit"),
        (f"{stranger}/0", ballot(), 404, "no rater"),
        (f"{rater}/18", ballot(), 404, "no such comparison"),
        (f"{rater}/0", ballot("both"), 400, "better"),
        (f"{rater}/0", {"better": "left"}, 400, "left_acceptable"),
    ):
        reply = site.put(path, json=body)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert site.get(rater).json()["answers"] == {}


def test_a_vote_that_cannot_be_stored_is_not_acknowledged(site, study):
    rater = join(site)
    with closing(sqlite3.connect(study)) as db:
        db.execute(
            "CREATE TRIGGER full BEFORE INSERT ON votes BEGIN SELECT raise(FAIL, 'full'); END"
        )
        reply = site.put(f"{rater}/0", json=ballot())
        db.execute("DROP TRIGGER full")
    assert reply.status_code == 503
    assert "study.db" not in reply.text
    assert site.put(f"{rater}/0", json=ballot()).status_code == 204


def test_20_raters_and_a_kill_lose_no_vote_and_count_none_twice(tmp_path):
    n_raters, n_trials = 20, 12
    study = make_study(tmp_path, n_trials)
    keys = [token_hex(16) for _ in range(n_raters)]
    acknowledged, tickets = set(), count(1)

    def answer(rater, position):
        return ballot(("left", "right", "comparable")[(rater + position) % 3], position % 2 == 0)

    def rate(server, kill_at):
        together = threading.Barrier(n_raters)

        def one_rater(rater):
            url = f"{server.link}raters/{keys[rater]}"
            with httpx.Client(trust_env=False, timeout=60, verify=False) as client:
                together.wait()
                try:
                    client.put(url, json={"name": f"rater {rater}"}).raise_for_status()
                    for position in range(n_trials):
                        client.put(
                            f"{url}/{position}", json=answer(rater, position)
                        ).raise_for_status()
                        acknowledged.add((keys[rater], position))
                        if next(tickets) == kill_at:
                            server.process.kill()
                except httpx.TransportError:
                    assert kill_at

        with ThreadPoolExecutor(n_raters) as pool:
            list(pool.map(one_rater, range(n_raters)))

    def stored():
        with closing(sqlite3.connect(study)) as db:
            assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            rows = db.execute(
                "SELECT key, position, better, left_acceptable, right_acceptable "
                "FROM votes JOIN raters ON raters.id = rater"
            ).fetchall()
        assert all(ballot(*row[2:]) == answer(keys.index(row[0]), row[1]) for row in rows)
        return [row[:2] for row in rows]

    with running("rate", "serve", study) as killed:
        rate(killed, kill_at=n_raters * n_trials // 2)
    assert n_raters * n_trials // 2 <= len(acknowledged) < n_raters * n_trials
    assert acknowledged <= set(stored())

    # Nobody knows which replies were lost, so everyone sends everything again.
    with running("rate", "serve", study, port=httpx.URL(killed.link).port) as restarted:
        assert restarted.link == killed.link
        rate(restarted, kill_at=None)
    assert sorted(stored()) == sorted((key, at) for key in keys for at in range(n_trials))
    assert reported(study)[0]["votes"] == str(n_raters * n_trials)
