"""Providers that pip has installed."""

import json
import os
from typing import Any

from tenon import _native


def is_path(provider: str) -> bool:
    return "/" in provider or provider.endswith(".so")


def plugin_path_for(names: list[str]) -> str:
    """The folders to search, unless all are paths or built in."""
    folder = __file__.removesuffix("_providers.py")
    known = (
        is_path(name) or os.access(f"{folder}lib/libtenon_{name}.so", os.F_OK) for name in names
    )
    return "" if all(known) else entry_point_folders()


def entry_point_folders() -> str:
    """The folders of the packages that `tenon.providers` entry points name, as a list like PATH."""
    # Slow to import and to scan, so a session on built-in providers never gets here.
    from importlib import metadata, util

    folders: list[str] = []
    for entry_point in metadata.entry_points(group="tenon.providers"):
        try:
            package = util.find_spec(entry_point.module)
        except ImportError:
            continue
        if package is not None:
            folders += package.submodule_search_locations or []
    return ":".join(folders)


def providers() -> list[dict[str, Any]]:
    """Lists the plugins that can be found: name, path, version, devices, options and error."""
    found: list[dict[str, Any]] = json.loads(_native.list_providers(entry_point_folders()))
    return found
