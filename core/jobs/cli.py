"""The `road-asset-mapper` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ..common.camera_settings import presets
from ..common.errors import UserError
from ..common.files import check_writable, scratch_folder
from ..common.inventory.outputs import put_in_place, refuse_inputs
from ..common.locations import plugin_version
from ..common.progress import Progress
from ..common.text_tables import as_utf8
from . import mapping
from .worker import explain

_READ_FROM = ("front", "rear", "gps")


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 failed, 2 wrong usage, 130 interrupted."""
    from tqdm import tqdm

    options = _parser().parse_args(arguments)
    values = {name: value for name, value in vars(options).items() if name != "job"}
    output = Path(options.output)
    bar = tqdm(total=1, disable=None, bar_format="{percentage:3.0f}% |{bar}| {elapsed}<{remaining}")

    def listener(event: str, value: float | str) -> None:
        if isinstance(value, str):
            bar.write(f"Warning: {value}" if event == "warning" else value, sys.stderr)
        else:
            bar.update(value - bar.n)

    try:
        if output.suffix.lower() != ".gpkg":
            raise UserError(f"{output} is not a GeoPackage name. End it with .gpkg.")
        refuse_inputs(output, [Path(values[name]) for name in _READ_FROM if values.get(name)])
        check_writable(output)
        with bar, scratch_folder() as scratch:
            draft = scratch / "draft.gpkg"  # GDAL would take a "!" in the name for an archive
            options.job(values | {"output": draft, "output_target": output}, Progress(listener))
            put_in_place(draft, output, Progress(listener))
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        return 1
    print(as_utf8(str(output)))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="road-asset-mapper",
        description="Maps traffic signs and road markings from GoPro or dashcam footage.",
        epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=plugin_version())
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    survey = commands.add_parser(
        "map",
        help="map a drive",
        description="Footage is a video, a folder of videos or a folder of geotagged photos.",
        epilog="A CAMERA is a .json file, values such as 'hfov_deg=90; height_m=1.3', or a "
        f"preset: {'; '.join(presets())}. What is not given is read from the footage or estimated.",
    )
    survey.set_defaults(job=mapping.survey)
    add = survey.add_argument
    add("front", nargs="?", metavar="FRONT", help="footage from the front camera")
    add("--rear", metavar="FOOTAGE", help="footage from the rear camera")
    add("--gps", metavar="LOG", help="a GPS log or a folder of logs, if the footage has no GPS")
    add("--time-offset", type=float, metavar="SECONDS", help="added to the camera's clock")
    add("--rear-time-offset", type=float, metavar="SECONDS", help="if the rear camera's differs")
    add("--front-camera", "--camera", metavar="CAMERA", help="lens and mount of the front camera")
    add("--rear-camera", metavar="CAMERA", help="lens and mount of the rear camera")
    for name in ("front", "rear"):
        add(
            f"--{name}-spacing",
            type=_positive,
            metavar="METRES",
            help="between frames; 3 to 8 if not given",
        )
    add("--sign-model", metavar="FILE", help="your own .onnx or .pt model")
    add("--marking-model", metavar="FILE", help="your own .onnx or .pt model")
    add("--type-model", metavar="FILE", help="your own classifier of sign types")
    add(
        "--country", metavar="CODE", help="such as IT, DE, FR or US; gives national codes and units"
    )
    add("--catalogue", metavar="FILE.csv", help="your additions to the catalogue of sign types")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster that sees the same paths")
    add("--crs", help="of the result; EPSG:4326 if not given")
    update = commands.add_parser("update", help="merge a new survey into an inventory")
    update.set_defaults(job=mapping.update)
    update.add_argument("inventory", metavar="INVENTORY", help="the existing GeoPackage")
    update.add_argument("survey", metavar="SURVEY", help="the GeoPackage of the new drive")
    for command in (survey, update):
        command.add_argument(
            "-o", "--output", required=True, metavar="FILE.gpkg", help="the inventory to write"
        )
    return parser


def _positive(text: str) -> float:
    if not 0.1 <= float(text) <= 1000:
        raise argparse.ArgumentTypeError("must be from 0.1 to 1000")
    return float(text)
