"""The output folder of a run: what may be replaced, what is finished, and how to go on.

Workers write into a hidden staging folder. Only this process moves an image's files into place,
and only then records it, so a run stopped at any moment leaves whole files and a true record.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from zlib import crc32

from huecut import __version__
from huecut.batch.inputs import fingerprint, identities, identity, refuse_to_replace
from huecut.batch.staging import STAGING, staged_name
from huecut.errors import HuecutError
from huecut.io.read.inputs import MANIFEST, Input, holds_results
from huecut.io.write import ALL_SUFFIXES, FORMATS
from huecut.io.write.labels import remove_masks
from huecut.io.write.text import text_file

Record = dict[str, Any]  # a line of RESULTS: "file" and any "page", then "error" or what was found
type Key = tuple[str, int | None]  # an image's file and page

RESULTS, SUMMARY, PERCENT, MODEL = "results.jsonl", "summary.csv", "percent.csv", "model.json"
OBJECTS, COUNTS = "objects.csv", "counts.csv"

_CHECK = "crc32"
_REPORTED = ("error", "orientation", "value_range", "working_range", "reduction", "notes")


class OutputFolder:
    """`plan` is whatever decides the results: the command, its options and the model's digest."""

    def __init__(
        self,
        path: Path,
        staging: Path,
        inputs: list[Input],
        plan: dict[str, Any],
        say: Callable[[str], None] = lambda message: None,
    ) -> None:
        self._say = say
        self.path, self.staging, self.inputs = path, staging, inputs
        self.plan = json.loads(json.dumps({"huecut": __version__, **plan}))
        self.earlier: dict[str, Any] | None = None  # the manifest of the run being resumed
        self.begun = False  # until an image succeeds, nothing visible is written or removed
        states = {(item.path, item.mask): item for item in inputs}  # Pages share their file's.
        known = {files: _state(item) for files, item in states.items()}
        self._states = [known[item.path, item.mask] for item in inputs]
        self._protected: list[Path] = []
        self._offsets: dict[Key, int] = {}  # of each image's latest line in RESULTS
        self._early_failures: list[Record] = []
        self._replacing = False

    def check(
        self, tables: list[str], protected: Iterable[Path], *, resume: bool, overwrite: bool
    ) -> None:
        """Refuse to replace an input, or unasked an earlier result; take up a run to resume."""
        if resume and overwrite:
            raise HuecutError("choose one of --resume and --overwrite")
        existing = [self.path / name for name in (MANIFEST, RESULTS, SUMMARY, *tables)]
        existing = [path for path in existing if os.path.lexists(path)]
        if any(entry.name != STAGING for entry in self.path.iterdir()):
            names = (
                f"{self.path}/{item.name}{end}" for item in self.inputs for end in ALL_SUFFIXES
            )
            existing += map(Path, filter(os.path.lexists, names))
        self._protected = list(protected)
        refuse_to_replace(self.inputs, self._protected, existing)
        self._replacing = bool(existing)
        if resume and (self.path / MANIFEST).exists():
            self._take_up()
        elif existing and not overwrite:
            raise HuecutError(
                f"{existing[0]} is there from an earlier run: give another folder, or "
                + ("--overwrite in place of --resume" if resume else "--resume or --overwrite")
            )

    def _take_up(self) -> None:
        try:
            earlier = json.loads((self.path / MANIFEST).read_bytes())
            change = _changed_option(earlier, self.plan)  # Another version's lines may differ.
            failed = set() if change else self._read_results()
            change = change or _changed_input(
                {_key(entry): entry["state"] for entry in earlier["inputs"]},
                {
                    _key(record_of(item)): state
                    for item, state in zip(self.inputs, self._states, strict=True)
                },
                # A bad file may be mended or removed, unless the shared classes depend on it.
                set() if self.plan["options"].get("shared") else failed,
            )
        except ValueError, KeyError, TypeError, AttributeError:
            change = f"{MANIFEST} is damaged, or is not huecut's"
        if change:
            raise self.cannot_resume(change)
        self.earlier, self.begun = earlier, True

    def cannot_resume(self, change: str) -> HuecutError:
        return HuecutError(f"cannot resume in {self.path}: {change}; --overwrite starts afresh")

    def _read_results(self) -> set[Key]:
        """Find the finished images, and return those that failed. A damaged line is neither."""
        failed, offset = set(), 0
        with (self.path / RESULTS).open("a+b") as file:
            file.seek(0)
            for line in file:
                if not line.endswith(b"\n"):  # cut off by a kill
                    file.truncate(offset)
                    break
                start, offset = offset, offset + len(line)
                if (record := _intact(line)) is None:
                    continue
                name = _key(record)
                if "error" in record:
                    failed.add(name)
                else:
                    failed.discard(name)
                    sums = [checksum(self.path / output) for output in record["outputs"]]
                    if sums == record["checksums"]:
                        self._offsets[name] = start
        return failed

    def unfinished(self) -> list[Input]:
        return [item for item in self.inputs if _key(record_of(item)) not in self._offsets]

    def begin(self, model_json: str | None) -> None:
        """Mark the folder as this run's, unfinished. `model_json` is a model fitted for it."""
        ours = holds_results(self.path)
        if self.earlier is None:
            if ours:
                self._remove_earlier_run()
            (self.path / RESULTS).unlink(missing_ok=True)
        tables = [SUMMARY, PERCENT] if ours else [SUMMARY]
        for name in tables + [OBJECTS, COUNTS] * (ours and _counted_objects(self.path)):
            (self.path / name).unlink(missing_ok=True)
        self._write_manifest(None)
        if model_json is not None:
            with text_file(self.path / MODEL) as file:
                file.write(model_json)
        self.begun = True
        for record in self._early_failures:
            self.add(record)

    def _remove_earlier_run(self) -> None:
        """Its files would pass for this run's. Those that were edited, or are inputs now, stay."""
        ours: list[tuple[Path, bool]] = []  # each with whether it is as it was written
        with suppress(OSError), (self.path / RESULTS).open("rb") as file:
            for record in filter(None, map(_intact, file)):
                sums = dict(
                    zip(record.get("outputs", ()), record.get("checksums", ()), strict=False)
                )
                for name in record.get("outputs", ()):
                    path = self.path / name
                    is_inside = ".." not in path.relative_to(self.path, walk_up=True).parts
                    if is_inside and name.endswith(ALL_SUFFIXES):
                        ours.append((path, name not in sums or checksum(path) in (0, sums[name])))
        with suppress(OSError, ValueError, KeyError, TypeError):
            earlier = json.loads((self.path / MANIFEST).read_bytes())
            if earlier["options"]["shared"]:
                text = (self.path / MODEL).read_text(encoding="utf-8")
                is_intact = sha256(text.encode()).hexdigest() == earlier["model_sha256"]
                ours.append((self.path / MODEL, is_intact))
        needed = identities(self.inputs, self._protected)
        for path, is_intact in ours:
            if identity(path) is None or identity(path) in needed:
                continue
            if not is_intact:
                self._say(f"{path} is from an earlier run, and stays because it has been changed.")
                continue
            _remove(path)
            with suppress(OSError):
                for folder in path.relative_to(self.path).parents[:-1]:
                    (self.path / folder).rmdir()

    def place(self, item: Input, suffixes: list[str]) -> None:
        """Move an image's files out of staging, in place of all that an earlier run made of it."""
        source, target = f"{self.staging}/{staged_name(item)}", f"{self.path}/{item.name}"
        if "/" in item.name:
            Path(target).parent.mkdir(parents=True, exist_ok=True)
        if self._replacing:
            _clear(target)
        try:
            for suffix in suffixes:
                if suffix == FORMATS["masks"].suffix:
                    Path(target + suffix).mkdir(exist_ok=True)
                    for mask in Path(source + suffix).iterdir():
                        mask.replace(Path(target + suffix, mask.name))
                else:
                    os.replace(source + suffix, target + suffix)  # noqa: PTH105
        except OSError:
            _clear(target)
            raise

    def discard(self, item: Input) -> None:
        """Of an image that has failed, nothing is to remain from the run that is resumed."""
        if self.earlier is not None:
            _clear(f"{self.path}/{item.name}")

    def add(self, record: Record) -> None:
        if not self.begun:
            self._early_failures.append(record)
            return
        with (self.path / RESULTS).open("ab", buffering=0) as file:
            offset, line = file.tell(), memoryview(_line(record).encode())
            try:
                while line:
                    line = line[file.write(line) :]
            except BaseException:
                file.truncate(offset)
                raise
        self._offsets[_key(record)] = offset

    def records(self) -> Iterator[Record]:
        """Every image's record in the inputs' order, read from disk one at a time."""
        if not self.begun:
            yield from self._early_failures
            return
        with (self.path / RESULTS).open("rb") as file:
            for item in self.inputs:
                file.seek(self._offsets[_key(record_of(item))])
                record = json.loads(file.readline())
                del record[_CHECK]
                yield record

    def finish(self) -> None:
        if self.earlier is not None:  # Retries left lines out of order, and out of date.
            offsets, offset = {}, 0
            with text_file(self.path / RESULTS) as file:
                for record in self.records():
                    offsets[_key(record)] = offset
                    offset += file.write(_line(record))
            self._offsets = offsets
        self._write_manifest(self.records())

    def _write_manifest(self, records: Iterator[Record] | None) -> None:
        head = json.dumps(self.plan | {"finished": records is not None}, indent=1)
        with text_file(self.path / MANIFEST) as file:
            file.write(head.removesuffix("\n}") + ',\n "inputs": [')
            for index, (item, state) in enumerate(zip(self.inputs, self._states, strict=True)):
                entry = record_of(item) | {"path": item.path, "mask": item.mask, "state": state}
                record = next(records) if records else {}
                entry |= {key: record[key] for key in _REPORTED if key in record}
                file.write(f"{',' if index else ''}\n  {json.dumps(entry)}")
            file.write("\n ]\n}\n")


def record_of(item: Input) -> Record:
    """The start of an image's record: what names it."""
    return {"file": item.file} | ({"page": item.page} if item.page else {})


def _key(record: Record) -> Key:
    return record["file"], record.get("page")


def checksum(path: Path) -> int | None:
    """Of an output file, or a folder of masks. 0 if it is empty, and None if it is missing."""
    total = 0
    try:
        for part in sorted(path.glob("[0-9]*.png")) if path.is_dir() else [path]:
            with part.open("rb") as file:
                while block := file.read(1 << 20):
                    total = crc32(block, total)
    except OSError:
        return None
    return total


def is_run_of(path: Path, image: Path) -> bool:
    """Whether the folder holds the results of this one image and no other."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        entries = json.loads((path / MANIFEST).read_bytes())["inputs"]
        return [entry["file"] for entry in entries] == [image.name]
    return False


def _counted_objects(path: Path) -> bool:
    """Whether the folder's run did. If not, a counts.csv there is the user's own."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return "objects" in json.loads((path / MANIFEST).read_bytes())["options"]
    return False


def _line(record: Record) -> str:
    text = json.dumps(record)
    return f'{text[:-1]}, "{_CHECK}": {crc32(text.encode())}}}\n'


def _intact(line: bytes) -> Record | None:
    """The record, unless a crash or an editor has changed what it says."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        record = json.loads(line)
        if record.pop(_CHECK) == crc32(json.dumps(record).encode()):
            return record
    return None


def _state(item: Input) -> list[Any]:
    return [fingerprint(path) for path in (item.path, item.mask) if path]


def _clear(target: str) -> None:
    for suffix in ALL_SUFFIXES:
        _remove(Path(target + suffix))


def _remove(output: Path) -> None:
    with suppress(OSError):
        if output.name.endswith(FORMATS["masks"].suffix):
            remove_masks(output)
            output.rmdir()
        else:
            output.unlink()


def _changed_option(earlier: dict[str, Any], plan: dict[str, Any]) -> str | None:
    if earlier["huecut"] != plan["huecut"]:
        return f"huecut {earlier['huecut']} began it"
    if earlier["command"] != plan["command"]:
        return f"the command was {earlier['command']}"
    if "model_sha256" in plan and earlier["model_sha256"] != plan["model_sha256"]:
        return "the model has changed"
    for name in earlier["options"] | plan["options"]:
        before, now = earlier["options"].get(name), plan["options"].get(name)
        if before != now:
            return f"the option {name} was {before} and is now {now}"
    return None


def _changed_input(before: dict[Key, Any], now: dict[Key, Any], exempt: set[Key]) -> str | None:
    for name in before | now:
        if name not in exempt and before.get(name) != now.get(name):
            if name not in before or name not in now:
                return f"the input {name[0]} is {'new' if name in now else 'gone'}"
            return f"the input {name[0]} or its mask has changed"
    return None
