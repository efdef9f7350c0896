"""The examples of the manual and of the docstrings run, and the manual's links lead somewhere."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image
from skimage import data

import huecut
from tools import api_reference, recipes, sample_photos

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE = Path(huecut.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if b">>> " in path.read_bytes()
]
NUMBER = r"\d+(?:\.\d+)?"


def examples(page):
    if page.name == recipes.PAGE.name:  # They have photos and a test of their own.
        return []
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = data.astronaut()
    Image.fromarray(photo).save("photo.jpg")
    tifffile.imwrite("slide.svs", photo, tile=(256, 256))
    zarr.save_array("scan.zarr", photo)
    names = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_the_readmes_nuclei_are_blue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(examples(PAGES[0])[0], names := {})
    table = names["nuclei"].table()
    assert np.median(table["mean_band_3"] - table["mean_band_1"]) > 10


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    sample_photos.write_all(folder := tmp_path_factory.mktemp("samples"))
    return folder


def numbers(text):
    return [float(number) for number in re.findall(NUMBER, text)]


def cover_is_as_drawn(folder, names):
    for week in sample_photos.WEEKS:
        found = np.asarray(Image.open(folder / f"cover/week-{week}.png.labels.png")) == 2
        assert np.mean(found != sample_photos.tray(week)[1]) < 0.005


def the_names_fit_the_colors(folder, names):
    summary = names["model"].summary
    warmth = dict(zip(summary.names, summary.colors @ [1, 0, -1], strict=True))
    assert warmth["DAB"] > 30 > warmth["pale"] > -10 > warmth["counterstain"]


def every_seed_is_found(folder, names):
    labels = np.asarray(Image.open(folder / "counted/seeds.png.objects.png"))
    assert labels.max() == sample_photos.N_SEEDS


def six_colors_occur_in_the_photo(folder, names):
    colors = re.findall(r"#(\w{6})", (folder / "palette/portrait.png.palette.css").read_text())
    assert len(set(colors)) == 6
    for color in colors:
        assert (data.astronaut() == list(bytes.fromhex(color))).all(axis=2).any()


def the_cup_and_saucer_are_cut_out(folder, names):
    rows, columns = np.indices((400, 600))
    saucer = np.hypot((columns - 278) / 203, (rows - 222) / 167)
    opacity = np.asarray(Image.open(folder / "cup.png"))[..., 3] / 255
    assert opacity[saucer < 0.9].mean() > 0.98 and opacity[saucer > 1.25].mean() < 0.02


CHECKS = {
    "Plant cover": cover_is_as_drawn,
    "Stain": the_names_fit_the_colors,
    "Counting seeds": every_seed_is_found,
    "A palette": six_colors_occur_in_the_photo,
    "A cut-out": the_cup_and_saucer_are_cut_out,
}


@pytest.mark.parametrize("title", recipes.recipes())
def test_a_recipe_does_what_it_says(title, samples):
    names, printed = recipes.run(title, samples)
    CHECKS[title](samples, names)
    for shown in (text for language, text in recipes.recipes()[title] if language == "text"):
        ending = "".join(printed.splitlines(keepends=True)[-shown.count("\n") :])
        assert re.sub(NUMBER, "", ending) == re.sub(NUMBER, "", shown)
        assert numbers(ending) == pytest.approx(numbers(shown), rel=0.03, abs=0.05)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstrings_examples_run_with_only_what_a_reader_imports(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    imported = {name: getattr(huecut, name) for name in huecut.__all__}
    imported |= {"huecut": huecut, "np": np}
    failed, tried = doctest.testmod(import_module(module), globs=imported)
    assert failed == 0 < tried


def public_calls():
    shown = api_reference.members(huecut)
    yield from (member for member in shown.values() if not inspect.isclass(member))
    for cls in map(shown.get, ["Model", "Result", "RegionResult", "Objects"]):
        members = (getattr(cls, name, None) for name in vars(cls) if not name.startswith("_"))
        yield from filter(callable, members)


@pytest.mark.parametrize("call", list(public_calls()), ids=lambda call: call.__qualname__)
def test_a_public_call_documents_each_parameter_and_has_an_example(call):
    text = inspect.getdoc(call)
    section = re.search(r"(?s)Parameters\n-+\n(.*?)(\n\n\w+\n---|$)", text)
    headings = re.findall(r"(?m)^[\w*][^:\n]*", section[1]) if section else []
    documented = set(re.findall(r"\w+", " ".join(headings)))
    assert documented == inspect.signature(call).parameters.keys() - {"self"}
    assert ">>> " in text
