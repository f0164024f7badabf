"""Copies rows from the incoming survey into the inventory, under the ids that they get there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from ..base.inventory_tables import geometries_of, wkb_for
from ..common.inventory.file import Inventory, Row
from ..common.inventory.history import FIRST_SURVEY
from ..common.inventory.structure import FID, GEOM

_SHIFTED_IDS = ("frame_id", "det_id", "drive")
_CHUNK_ROWS = 5000


class Copier:
    def __init__(self, old: Inventory, new: Inventory) -> None:
        self._old, self._new = old, new
        self._offsets = {key: old.reserve_ids(key, new.highest(key)) - 1 for key in _SHIFTED_IDS}
        self.asset_ids: dict[int, int] = {}
        self.support_ids: dict[int, int] = {}
        self.surveys: dict[int, int] = {}

    @property
    def latest_survey(self) -> int:
        return max(self.surveys.values(), default=FIRST_SURVEY)

    def give_ids(
        self, asset_ids: Sequence[int], pairs: Mapping[int, int], same_surveys: Mapping[int, int]
    ) -> None:
        """What the inventory has already keeps its number. The rest get the next free ones."""
        self.asset_ids = self._numbered("asset_id", asset_ids, pairs)
        surveys = [survey for (survey,) in self._new.query("SELECT DISTINCT survey FROM footage")]
        self.surveys = self._numbered("survey", surveys, same_surveys)
        # The other panels of a known sign's post join that post.
        of_signs = "SELECT asset_id, support_id FROM signs WHERE support_id IS NOT NULL"
        old_posts, new_posts = dict(self._old.query(of_signs)), dict(self._new.query(of_signs))
        same_posts = {
            support_id: old_posts[pairs[asset_id]]
            for asset_id, support_id in new_posts.items()
            if pairs.get(asset_id) in old_posts
        }
        posts = {*new_posts.values(), *(row["support_id"] for row in self._new.stream("supports"))}
        self.support_ids = self._numbered("support_id", posts - {None}, same_posts)

    def _numbered(self, key: str, ids: Iterable[int], known: Mapping[int, int]) -> dict[int, int]:
        added = sorted(number for number in ids if number not in known)
        first = self._old.reserve_ids(key, len(added))
        return dict(known) | {number: first + index for index, number in enumerate(added)}

    def shifted(self, key: str, value: int) -> int:
        return value + self._offsets[key]

    def copy_table(self, table: str) -> None:
        self._old.insert_all(table, self.translated(table, self._new.stream(table)))

    def translated(self, table: str, rows: Iterable[Row]) -> Iterator[Row]:
        """Rows from `Inventory.stream`, with the inventory's ids, CRS and spelling of fields."""
        spelt = self._share_own_fields(table)
        waiting = iter(rows)
        while chunk := list(islice(waiting, _CHUNK_ROWS)):
            if GEOM in chunk[0] and self._old.crs(table) != self._new.crs(table):
                geometries = geometries_of(self._new, table, [row[GEOM] for row in chunk])
                for row, wkb in zip(
                    chunk, wkb_for(self._old, table, list(geometries)), strict=True
                ):
                    row[GEOM] = wkb
            for row in chunk:
                yield {spelt.get(name, name): value for name, value in self.renumbered(row).items()}

    def renumbered(self, row: Row) -> Row:
        row = {name: value for name, value in row.items() if name != FID}
        for key, offset in self._offsets.items():
            if isinstance(row.get(key), int):
                row[key] += offset
        for key, numbers in (
            ("asset_id", self.asset_ids),
            ("qualifies", self.asset_ids),
            ("support_id", self.support_ids),
            ("survey", self.surveys),
        ):
            if key in row:
                row[key] = numbers.get(row[key])
        return row

    def _share_own_fields(self, table: str) -> dict[str, str]:
        """Adds the survey's own fields. Returns how the inventory spells each."""
        known = {name.lower(): name for name in self._old.own_fields(table)}
        spelt = {}
        for name, sql_type in self._new.own_fields(table).items():
            if name.lower() not in known:
                self._old.add_own_field(table, name, sql_type)
            spelt[name] = known.get(name.lower(), name)
        return spelt
