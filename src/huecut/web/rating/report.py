"""A study's report: a page that stands alone, its table as CSV, and every vote as CSV."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

from huecut.io.write.text import text_file, write_rows
from huecut.web.rating.measures import COMPARABLE, Comparison, Measure, compare, winner
from huecut.web.rating.study import Study, Vote

_HERE = Path(__file__).parent
_STYLES = (_HERE.parent / "static/shared/base.css", _HERE / "report.css")
_COLUMNS = (
    *("first", "second", "images", "votes"),
    *("first_wins", "second_wins", "comparable"),
    *("measure_1_p", "measure_1_agreement", "measure_1_alpha"),
    *("only_first_acceptable", "only_second_acceptable", "both_acceptable", "both_unacceptable"),
    *("measure_2_p", "measure_2_agreement", "measure_2_alpha"),
)


def write_report(study: Study, folder: Path) -> list[Comparison]:
    """Write report.html, report.csv and votes.csv into `folder`."""
    votes = study.votes()
    comparisons = compare(study.methods.values(), votes)
    folder.mkdir(parents=True, exist_ok=True)
    with text_file(folder / "report.html") as file:
        file.write(_page(study, votes, comparisons))
    write_rows(folder / "report.csv", [_COLUMNS, *map(_row, comparisons)])
    write_rows(folder / "votes.csv", _vote_rows(votes))
    return comparisons


def _row(pair: Comparison) -> list[object]:
    row: list[object] = [pair.first, pair.second, pair.n_images, pair.n_votes]
    for measure in pair.relative, pair.absolute:
        row += [*measure.counts, measure.p_value, *measure.agreement]
    return row


def _vote_rows(votes: list[Vote]) -> Iterator[tuple[object, ...]]:
    yield "rater", "image", "left", "right", "winner", "left_acceptable", "right_acceptable", "utc"
    for vote in votes:
        sides = vote.left_method, vote.right_method
        acceptable = int(vote.left_acceptable), int(vote.right_acceptable)
        yield vote.rater, vote.image, *sides, winner(vote) or COMPARABLE, *acceptable, vote.voted_at


def _page(study: Study, votes: list[Vote], comparisons: list[Comparison]) -> str:
    style = "".join(path.read_text(encoding="utf-8") for path in _STYLES)
    raters = "".join(
        f"<li><span>{escape(rater.name)}</span> {rater.n_votes} of {study.n_trials}</li>"
        for rater in study.raters()
    )
    return Template((_HERE / "report.html").read_text(encoding="utf-8")).substitute(
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        title=escape(study.title),
        n_images=len(study.images),
        n_raters=len({vote.rater for vote in votes}),
        n_votes=len(votes),
        comparisons="".join(map(_section, comparisons)),
        raters=raters or "<li>Nobody has joined yet.</li>",
    )


def _section(pair: Comparison) -> str:
    first, second = escape(pair.first), escape(pair.second)
    heading = f"<h2>{first} <span>against</span> {second}</h2>"
    if not pair.n_votes:
        return f'<section>{heading}<p class="muted">No votes yet.</p></section>'
    relative = [f"{first} wins", f"{second} wins", "Comparable"]
    absolute = [
        f"{first} is acceptable but {second} is not",
        f"{second} is acceptable but {first} is not",
        "Both acceptable",
        "Both unacceptable",
    ]
    return (
        f'<section>{heading}<p class="muted">Images rated: {pair.n_images} · '
        f"Votes: {pair.n_votes}. The tables count images, not votes: each image gets one verdict "
        "from all its raters.</p>"
        f"{_measure('Measure 1: which is better?', relative, pair.relative)}"
        f"{_measure('Measure 2: is it acceptable?', absolute, pair.absolute)}</section>"
    )


def _measure(caption: str, outcomes: list[str], measure: Measure) -> str:
    total = sum(measure.counts)
    rows = "".join(
        f'<tr><th scope="row">{outcome}<svg aria-hidden="true">'
        f'<rect width="{count / total:.2%}" height="100%"/></svg></th>'
        f"<td>{count}</td><td>{count / total:.0%}</td></tr>"
        for outcome, count in zip(outcomes, measure.counts, strict=True)
    )
    observed, alpha = measure.agreement
    figures = {
        "Sign test": "p &lt; 0.001" if measure.p_value < 0.001 else f"p = {measure.p_value:.3f}",
        "Raters agree": "n/a" if observed is None else f"{observed:.0%}",
        "Krippendorff's alpha": "n/a" if alpha is None else f"{alpha:.2f}",
    }
    terms = "".join(f"<div><dt>{name}</dt><dd>{text}</dd></div>" for name, text in figures.items())
    head = f'<tr><th scope="col">{caption}</th><th scope="col" colspan="2">Images</th></tr>'
    return (
        f"<article><table><thead>{head}</thead><tbody>{rows}</tbody></table><dl>{terms}</dl>"
        f'<p class="muted">{_meaning_of_p(measure)}</p></article>'
    )


def _meaning_of_p(measure: Measure) -> str:
    first, second = measure.counts[:2]
    if not first + second:
        return "No image tells the two methods apart here, so the sign test has nothing to go on."
    chance = "under 0.1%" if measure.p_value < 0.001 else f"{measure.p_value:.1%}"
    return (
        f"What p means: if the two methods were equally good, {chance} of studies would still "
        f"split these images at least as unevenly as {first} to {second}."
    )
