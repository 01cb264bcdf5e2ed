"""Builds the manual: `sphinx-build -W docs build/manual`."""

import sys
from importlib import metadata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("_ext")))

project = "houghkit"
release = metadata.version(project)

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "names", "reference"]
exclude_patterns = ["studies/data"]  # real data sets, which may have Markdown of their own
myst_heading_anchors = 3

autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # expanded, NumPy's aliases drown the text
default_role = "code"
napoleon_attr_annotations = False
napoleon_use_ivar = True

html_theme = "furo"
html_show_copyright = False
