"""Checks what can be checked of Windows, macOS and QGIS 4 without having them.

Usage: dev.py python scripts/release/check_portable.py

It resolves the engine's packages for each system, and looks up every Qt name in PyQt6.
"""

import ast
import importlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from road_asset_mapper.core.common.locations import ROOT

SYSTEMS = ("x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-manylinux_2_28")


def unresolved(tools: Path) -> Iterator[str]:
    for system in SYSTEMS:
        for python in ("3.11", "3.12", "3.13"):
            files = [
                ROOT / "requirements" / f"{part}.txt" for part in ("engine", "train", "cluster")
            ]
            options = (
                "--python-platform",
                system,
                "--python-version",
                python,
                "--only-binary",
                ":all:",
            )
            command = [
                str(tools / "bin" / "uv"),
                "pip",
                "compile",
                "-q",
                *options,
                *map(str, files),
            ]
            done = subprocess.run(
                command,
                capture_output=True,
                text=True,
                env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"},
            )
            print(f"{system}, Python {python}: {'no' if done.returncode else 'all'} wheels")
            if done.returncode:
                yield done.stderr


def unknown_to_pyqt6() -> Iterator[str]:
    checked = 0
    for path in (
        p
        for folder in ("ui", "bridge", "processing_provider")
        for p in (ROOT / folder).rglob("*.py")
    ):
        nodes, known = list(ast.walk(ast.parse(path.read_text(encoding="utf-8")))), {}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.PyQt.Qt"):
                module = importlib.import_module(f"PyQt6.{str(node.module).rpartition('.')[2]}")
                for alias in node.names:
                    # qgis.PyQt keeps QAction among the widgets, where Qt 5 had it.
                    home = (
                        importlib.import_module("PyQt6.QtGui")
                        if alias.name == "QAction"
                        else module
                    )
                    known[alias.name] = getattr(home, alias.name, None)
        if "Qt" in known:
            known["_Key"] = getattr(known["Qt"], "Key", None)
        for text in {
            ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute | ast.Name)
        }:
            first, *rest = text.split(".")
            if first in known and all(map(str.isidentifier, rest)):
                checked += 1
                if (
                    reduce(lambda owner, name: getattr(owner, name, None), rest, known[first])
                    is None
                ):
                    yield f"{path.relative_to(ROOT)}: {text} is not in PyQt6"
    print(f"Looked up {checked} Qt names in PyQt6.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--target", folder, "uv", "PyQt6"],
            check=True,
        )
        sys.path.append(folder)
        sys.exit("\n".join([*unresolved(Path(folder)), *unknown_to_pyqt6()]) or None)
