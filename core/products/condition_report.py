"""The section on condition screening that several reports share."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base.page import table, tag

_BANDS = {"Under 0.4: inspect first": 0.4, "0.4 to 0.7": 0.7, "0.7 and over": np.inf}


def screening_parts(scores: np.ndarray) -> Iterator[str]:
    if not len(scores):
        return
    yield tag("h2", "Condition screening")
    yield tag(
        "p",
        "A ranking for inspection, from daylight pictures. It is screening, not a measurement, "
        "and says nothing about retroreflectivity.",
    )
    counts = np.histogram(scores, [-np.inf, *_BANDS.values()])[0]
    yield table(["Screening score", "Records"], zip(_BANDS, counts, strict=True))
