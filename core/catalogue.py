import csv
from functools import cache

from .locations import RESOURCES


class Catalogue:
    def __init__(self) -> None:
        self.rows = list(csv.DictReader((RESOURCES / "catalogue.csv").open()))

    def types_with_code(self, country: str, code: str) -> list[str]:
        spelt = code.replace(".", "-")
        return [r["type"] for r in self.rows if code and r.get(country, "").replace(".", "-") == spelt]


@cache
def shipped_catalogue() -> Catalogue:
    return Catalogue()
