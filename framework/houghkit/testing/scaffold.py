"""A new plugin: an installable package with a small working component and its test."""

import re
from contextlib import ExitStack
from pathlib import Path
from string import Template

from houghkit.components.registry import registry
from houghkit.data.files import atomic_write, check_writable
from houghkit.errors import ConfigError, OutputError

_TEMPLATES = Path(__file__).with_name("templates")


def new_plugin(name: str, kind: str, folder: Path) -> list[Path]:
    """Write a package whose root is `folder`, and return its files. Nothing is overwritten."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII):
        raise ConfigError(
            f"'{name}' cannot name a component: use up to 64 ASCII letters, digits, '-', '_' "
            "and '.', and start with a letter or digit"
        )
    module = "_".join(["houghkit", *re.findall("[a-z0-9]+", name.lower()), kind])
    package = module.replace("_", "-")
    if rivals := set(registry().claims.get((kind, name), ())) - {package}:
        raise ConfigError(f"{min(rivals)} already has a {kind} '{name}'; choose another name")
    templates = {
        folder / "pyproject.toml": "pyproject.toml",
        folder / "src" / module / "__init__.py": f"{kind}.py",
        folder / "tests" / f"test_{module}.py": f"test{'_format' * (kind == 'format')}.py",
    }
    for path in templates:
        if path.exists():
            raise OutputError(f"{path} exists, and is not overwritten; choose a folder with -o")
        check_writable(path)
    with ExitStack() as files:  # none takes its place until all are written
        for path, template in templates.items():
            text = Template((_TEMPLATES / f"{template}.in").read_text(encoding="utf-8"))
            content = text.substitute(name=name, kind=kind, module=module, package=package)
            files.enter_context(atomic_write(path)).write(content.encode())
    return list(templates)
