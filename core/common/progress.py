"""How a job tells its caller what is going on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """Sends ("progress", 0 to 1), ("info", text) and ("warning", text) events to a listener."""

    listener: Callable[[str, float | str], None] = lambda event, value: None
    start: float = 0.0
    end: float = 1.0

    def info(self, text: str) -> None:
        self.listener("info", text)

    def warn(self, text: str) -> None:
        self.listener("warning", text)

    def advance(self, share: float) -> None:
        self.listener("progress", self._overall(share))

    def part(self, start: float, end: float) -> Progress:
        """The reporter for a step that takes this stretch of the job."""
        return Progress(self.listener, self._overall(start), self._overall(end))

    def muted(self) -> Progress:
        """The same reporter, without the messages."""

        def listener(event: str, value: float | str) -> None:
            if event == "progress":
                self.listener(event, value)

        return Progress(listener, self.start, self.end)

    def each(self, items: Iterable[T], total: int) -> Iterator[T]:
        for done, item in enumerate(items, 1):
            yield item
            self.advance(done / max(total, done))

    @staticmethod
    def into(texts: list[str]) -> Progress:
        """A reporter that only collects the messages."""
        return Progress(
            lambda event, value: texts.append(value) if isinstance(value, str) else None
        )

    def _overall(self, share: float) -> float:
        return self.start + (self.end - self.start) * share


SILENT = Progress()
