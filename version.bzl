"""Tenon's version. A test keeps it equal to the one in pyproject.toml."""

VERSION = "0.1.0"

VERSION_DEFINE = "TENON_VERSION=\\\"%s\\\"" % VERSION
