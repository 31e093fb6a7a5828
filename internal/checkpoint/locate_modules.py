"""Prints, between NULs, where the modules named as arguments are, and the record of every installed package."""

import sys

if not sys.path[0]:
    del sys.path[0]  # the working directory's modules must not run

import glob
import importlib.util
import os

paths = [""]
for folder in sys.path:
    for pattern in ("*.dist-info/RECORD", "*.egg-info", "*.pth"):
        paths += glob.glob(os.path.join(glob.escape(folder), pattern))
for name in sys.argv[1:]:
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec and spec.submodule_search_locations:
        paths += spec.submodule_search_locations
    elif spec and spec.origin:
        paths.append(spec.origin)
sys.stdout.buffer.write(b"\0".join(map(os.fsencode, paths)))
