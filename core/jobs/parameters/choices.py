"""Parameters that several jobs have."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...common.catalogue import Catalogue, open_catalogue

if TYPE_CHECKING:
    from ...survey.recognition.recogniser import Models


@dataclass(frozen=True, kw_only=True)
class CatalogueChoice:
    country: str = ""
    catalogue: Path | None = None

    def opened_catalogue(self) -> Catalogue:
        return open_catalogue(self.country, self.catalogue)


@dataclass(frozen=True, kw_only=True)
class ModelChoice(CatalogueChoice):
    sign_model: Path | None = None
    marking_model: Path | None = None
    type_model: Path | None = None

    def models(self) -> Models:
        from ...survey.recognition.recogniser import Models

        return Models(self.sign_model, self.marking_model, self.type_model, self.opened_catalogue())


@dataclass(frozen=True, kw_only=True)
class GpsChoice:
    gps: Path | None = None
    gps_layer: Path | None = None
    time_offset: float = 0.0

    @property
    def gps_log(self) -> Path | None:
        return self.gps_layer or self.gps
