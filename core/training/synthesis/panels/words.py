"""Made-up place names and the short phrases of signs."""

from __future__ import annotations

from ..effects import Rng, pick
from .fonts import Typeface

# For each language: how names begin, go on and end.
_LATIN = (
    ("Ash Brook Wil Nor Spring Fair King Har Mill Oak West", "ing er le", "ton field ford ville y"),
    ("Ober Neu Stein Mühl Wup Dor Hag Lin Bo Es", "en er s", "dorf heim burg bach hausen tal"),
    ("Mont Beau Ville Châ Cour Bel Ro Com Sen", "ti re la vi", "gny court lles ac eux lis"),
    ("Ca Mon Ver Bo Pa Tre Fi Ra Sa Lu", "sta te lo ve ri", "no gna ggio lla nza ra"),
    ("Kra War Byd Gli Lub Sos Prze Zab", "no wi szo", "wice ków lin sk nia"),
)
_OTHER_SCRIPTS = (
    ("Ново Бел Крас Вол Пет Сам", "ро но го", "град ск ево вка"),
    ("Καλα Λα Πατ Θε Κορ", "μα ρι νι", "τα σα θος πολη"),
)
_DESTINATIONS = (
    "Centre|Zentrum|centro|Airport|Downtown|Hospital|Gare|Bahnhof|stazione|Autres directions|"
    "Toutes directions|City Centre|University|Port|Z.I. Nord|Messe|ospedale|Museum"
)
_STREET_KINDS = ("St", "Ave", "Av", "Rd", "Blvd", "Dr", "Ln", "Pl", "Way", "Street", "Road")


def phrase(rng: Rng, options: str) -> str:
    """One of the options, which are separated by bars."""
    return pick(rng, options.split("|"))


class Wording:
    """The names on one sign, which share a language and a case."""

    def __init__(self, rng: Rng, typeface: Typeface, capitals_share: float = 0.35) -> None:
        self._rng = rng
        self._capitals = rng.random() < capitals_share
        self._syllables = pick(rng, _LATIN)
        script = pick(rng, _OTHER_SCRIPTS)
        letters = "".join(script)
        if rng.random() < 0.15 and typeface.covers(letters + letters.upper()):
            self._syllables = script

    def name(self) -> str:
        first, middle, last = (pick(self._rng, part.split()) for part in self._syllables)
        return self._cased(first + pick(self._rng, ["", middle]) + last)

    def destination(self) -> str:
        roll = self._rng.random()
        if roll < 0.17:
            return self._cased(phrase(self._rng, _DESTINATIONS))
        if roll < 0.3:
            return self._cased(phrase(self._rng, "St |Bad |San |New |La |N ")) + self.name()
        return self.name()

    def street_kind(self) -> str:
        return self._cased(pick(self._rng, _STREET_KINDS))

    def _cased(self, text: str) -> str:
        return text.upper() if self._capitals else text


def distance(rng: Rng) -> str:
    metres = pick(rng, [30, 50, 80, 100, 150, 200, 250, 300, 400, 500, 800, 1000, 1500])
    return pick(rng, [f"{metres} m", f"{metres}m", f"{metres} FT", f"{rng.integers(1, 9)} km"])


def hours(rng: Rng, american: bool) -> str:
    start = rng.integers(6, 12)
    end = rng.integers(1, 10)
    if american:
        return phrase(rng, f"{start}AM - {end}PM|{start}:30AM-{end}PM|{start} AM TO {end} PM")
    return phrase(rng, f"{start} - {end + 12} h|{start}.00 - {end + 12}.30|{start}h à {end + 12}h")


def route_number(rng: Rng) -> str:
    return str(rng.integers(1, pick(rng, [10, 100, 100, 700])))
