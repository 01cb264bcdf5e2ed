"""Runs the examples of the README and the manual: `pytest docs`.

Each page runs from top to bottom in a folder of its own, which starts with a generated dataset
`cells`, unseen images in `slides`, and a model `cells.hough`.

- `sh` and `python` blocks must succeed, and `pycon` blocks must print what they show.
- A `toml` block whose first line is a comment with only a file's name is saved as that file.
- `<!-- check: COMMAND -->` and `<!-- assert: EXPRESSION -->` check a result out of sight.
- `<!-- not run: REASON -->` exempts the next block.
"""

import doctest
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from PIL import Image

import houghkit
from houghkit.errors import ConfigError
from houghkit.studies.ablation import run_study
from houghkit.testing.scenes import generate, write_dataset

DOCS = Path(__file__).parent
#: Their commands need real data sets.
MEASUREMENTS = {"accuracy", "speed", "papers-compared", "voc"}


def steps(page):
    """The kind, text and line of everything on a page that can be run."""
    tokens = iter(MarkdownIt().parse(page.read_text(encoding="utf-8")))
    for token in tokens:
        comment = re.fullmatch(r"<!-- (check|assert|not run): (.*) -->\n", token.content)
        if comment and comment[1] == "not run":
            assert next(tokens).type == "fence", f"{page.name}: no block follows {comment[0]}"
        elif comment:
            yield comment[1], comment[2], token.map[0]
        elif token.info in ("sh", "python", "pycon", "toml"):
            yield token.info, token.content, token.map[0] + 1


PAGES = [
    page
    for page in (DOCS.parent / "README.md", *sorted(DOCS.glob("*.md")))
    if page.stem not in MEASUREMENTS and any(steps(page))
]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for seed, split in enumerate(("train", "test")):
        write_dataset(generate("touching", 4, seed), folder / "cells", split)
    (folder / "slides").mkdir()
    for name, sample in zip(("first", "second"), generate("touching", 2, seed=2), strict=True):
        Image.fromarray(sample.image()).save(folder / "slides" / f"{name}.png")
    data = houghkit.load_dataset(folder / "cells", split="train")
    houghkit.train(data, "fast", {"refiners": []}).save(folder / "cells.hough")
    return folder


@pytest.mark.parametrize("path", sorted(DOCS.glob("studies/*.toml")), ids=lambda path: path.name)
def test_a_study_lacks_only_its_data(path, tmp_path):
    with pytest.raises(ConfigError) as raised:
        run_study(Path(shutil.copy(path, tmp_path)), tmp_path / "results")
    (_, *errors) = str(raised.value).splitlines()
    assert all(f"cannot open {tmp_path / 'data'}" in error for error in errors), errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    names = {"__name__": "__main__"}
    for kind, text, line in steps(page):
        if kind in ("sh", "check"):
            subprocess.run(["bash", "-euo", "pipefail", "-c", text], check=True)
        elif kind == "python":
            exec(compile("\n" * line + text, page, "exec"), names)
        elif kind == "assert":
            assert eval(text, names), f"{page.name}, line {line + 1}: {text}"
        elif kind == "pycon":
            session = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), line)
            assert not doctest.DocTestRunner(verbose=False).run(session, clear_globs=False).failed
            names = session.globs
        elif file := re.match(r"# ([\w-]+\.toml)\n", text):
            Path(file[1]).write_text(text, encoding="utf-8")
