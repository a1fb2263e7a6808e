"""Classifies a file by where it is installed."""

import sysconfig

_STANDARD_LIBRARY_DIRECTORY = sysconfig.get_path("stdlib")
PACKAGE_DIRECTORY_NAMES = ("site-packages", "dist-packages")


def is_installed_package(file: str) -> bool:
    return any(name in file for name in PACKAGE_DIRECTORY_NAMES)


def is_standard_library(file: str) -> bool:
    return file.startswith(_STANDARD_LIBRARY_DIRECTORY) and not is_installed_package(file)
