"""Run the recipes of docs/recipes.md as they are printed, for their test and their pictures."""

import io
import os
import re
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "recipes.md"


def recipes() -> dict[str, list[tuple[str, str]]]:
    """The language and text of each fenced block, by the heading that it stands under."""
    _, *sections = re.split(r"(?m)^## ", PAGE.read_text(encoding="utf-8"))
    blocks = {s.partition("\n")[0]: re.findall(r"(?s)```(\w+)\n(.*?)```", s) for s in sections}
    return {title: found for title, found in blocks.items() if found}


def run(title: str, folder: Path) -> tuple[dict, str]:
    """Run a recipe among the sample photos. Gives its Python variables, and all that it printed."""
    names, printed = {}, io.StringIO()
    path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    with chdir(folder), redirect_stdout(printed):
        for language, text in recipes()[title]:
            if language == "python":
                exec(text, names)
            elif language == "sh":
                shell = ["sh", "-ec", text]
                print(subprocess.check_output(shell, env=os.environ | path, text=True), end="")
    return names, printed.getvalue()
