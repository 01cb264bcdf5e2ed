"""The Cython build. Everything else is declared in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

ROOTS = ["framework", "plugins"]

# Fused multiply-add would make the vector and portable paths round differently.
GCC_FLAGS = ["-O3", "-g0", "-std=c++17", "-ffp-contract=off", "-fno-math-errno"]
FLAGS = ["/O2", "/std:c++17"] if sys.platform == "win32" else GCC_FLAGS

extensions = [
    Extension(
        ".".join(source.relative_to(root).with_suffix("").parts),
        [source.as_posix()],
        language="c++",
        extra_compile_args=FLAGS,
    )
    for root in ROOTS
    for source in sorted(Path(root).rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        include_path=ROOTS,
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
