"""HTML pages that are one file each, and open offline.

A page's template lies in `templates/`, extends `base.html`, and fills its blocks `content`
and, if it needs them, `style` and `script`. Every value is escaped.
"""

import base64
import functools
import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from houghkit.data.files import atomic_write, check_writable
from houghkit.errors import OutputError

if TYPE_CHECKING:
    from jinja2 import Environment


def check_page_path(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the work, a path that cannot be written or may be a file of another kind."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"cannot write {path}: a page's name must end in .html")
    check_writable(path, inputs=inputs)


def write_page(path: Path, template: str, title: str, **values: Any) -> None:
    page = _environment().get_template(template).render(title=title, **values)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def image_uri(image: Image.Image, format: str = "jpeg") -> str:
    """A picture as the `src` of an `img`. Use "png" for transparency or exact pixels."""
    file = io.BytesIO()
    image.save(file, format, quality=88)
    return data_uri(file.getvalue(), f"image/{format}")


@functools.cache
def _environment() -> "Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("houghkit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
