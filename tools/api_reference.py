"""Build the API reference from the docstrings: python -m tools.api_reference FOLDER

Any warning, such as one about an annotation that cannot be resolved, fails the build.
"""

import sys
import warnings
from pathlib import Path
from pkgutil import resolve_name

import huecut
import huecut.estimators

# For each page, the types that its calls return or inherit from, which users need not import.
PAGES = {
    huecut: [
        "huecut.api.model:ClassResult",
        "huecut.api.segment:RegionResult",
        "huecut.api.objects:Objects",
        "huecut.regions.hierarchy.tree:Hierarchy",
        "huecut.labelling:Summary",
        "huecut.labelling:Labelling",
        "huecut.raster:Provenance",
        "huecut.batch.run:Batch",
        "huecut.batch.watcher:Watcher",
        "huecut.models.taught.checking:ClassCheck",
        "huecut.api.evaluate:Evaluation",
        "huecut.evaluation.scores:Scores",
        "huecut.evaluation.scores:RegionScores",
        "huecut.clustering.kernel.ball.enclosing:Ball",
    ],
    huecut.estimators: ["huecut.estimators.base:Clusterer"],
}


def members(page: object) -> dict[str, object]:
    """All that a page of the reference shows, by name."""
    exported = {name: getattr(page, name) for name in page.__all__}
    return exported | {path.partition(":")[2]: resolve_name(path) for path in PAGES[page]}


def build(folder: Path) -> None:
    import pdoc

    for page in PAGES:  # pdoc shows only what a module holds and exports.
        shown = members(page)
        vars(page).update(shown, __all__=list(shown))
    templates = Path(__file__).parent / "pdoc"
    pdoc.render.configure(docformat="numpy", show_source=False, template_directory=templates)
    with warnings.catch_warnings(record=True) as caught:  # pdoc might swallow a raised one.
        warnings.simplefilter("always")
        pdoc.pdoc(*(page.__name__ for page in PAGES), output_directory=folder)
    if caught:
        sys.exit("\n".join(str(warning.message) for warning in caught))
    print(f"The reference is at {folder / 'index.html'}")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
