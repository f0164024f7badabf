"""Turns what QGIS or the command line sends into a job's own typed parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from ...common.progress import Progress

Given = TypeVar("Given")
Result = TypeVar("Result")
# QGIS says this of every layer and output, and a job declares only what it needs of it.
_FURTHER_FACTS = ("_name", "_file", "_target")


def job(
    function: Callable[[Given, Progress], Result],
) -> Callable[[Mapping[str, Any], Progress], Result]:
    """Lets a function that takes a dataclass be called with plain values."""

    @wraps(function)
    def run(values: Mapping[str, Any], progress: Progress) -> Result:
        kind, *_ = inspect.get_annotations(function, eval_str=True).values()
        return function(parameters_from(kind, values), progress)

    return run


def parameters_from(kind: type[Given], values: Mapping[str, Any]) -> Given:
    """An empty value leaves the default. A name that the job does not know is our own fault."""
    types = get_type_hints(kind)
    named = {name.lower(): value for name, value in values.items()}
    if unknown := [n for n in named if n not in types and not n.endswith(_FURTHER_FACTS)]:
        raise TypeError(f"{kind.__name__} has no {', '.join(unknown)}")
    given = {n: value for n, value in named.items() if n in types and value not in (None, "")}
    return kind(**{name: _as_type(value, types[name]) for name, value in given.items()})


def _as_type(value: Any, wanted: Any) -> Any:
    """JSON has no paths or tuples, and QGIS gives every number as a float."""
    if get_origin(wanted) is tuple:
        return tuple(_as_type(each, get_args(wanted)[0]) for each in value)
    for plain in (Path, int):
        if wanted in (plain, plain | None):
            return plain(value)
    return value
