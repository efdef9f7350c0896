"""How a batch tells its caller what is going on."""

from huecut.batch.folder import Record


class Watcher:
    """Does nothing; the command's subclass draws a progress bar and prints results."""

    def start(self, activity: str, total: int, done: int = 0) -> None:
        """A pass over `total` images begins, of which an earlier run finished `done`."""

    def note(self, message: str) -> None:
        """Something that holds for the whole batch."""

    def report(self, record: Record) -> None:
        """One image is dealt with: `record` has "error", or "notes" and perhaps "labels"."""
