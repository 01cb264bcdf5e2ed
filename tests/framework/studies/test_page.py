import html
import json
import os
import re
import shutil
import subprocess

import pytest

PROBE = """<script>addEventListener("load", () => { document.title = JSON.stringify({
  broken: [...document.images].filter(image => !image.naturalWidth).length,
  pictures: [...document.images].map(image => image.alt),
  variants: [...document.querySelector("table").rows].map(row => row.cells[0].textContent),
  overflows: document.documentElement.scrollWidth > innerWidth,
}) })</script>"""


def test_the_report_shows_everything_in_a_browser(study, tmp_path):
    if not (chromium := shutil.which("chromium")):
        assert os.environ.get("CI") != "true", "CI must install chromium"
        pytest.skip("chromium is not installed")
    name = "<img src=x> $^$"
    study.write(
        f"[variants.plain]\n[variants.'{name}']\n"
        "latent = { name = 'isa', particles = 4, epochs = 3, steps = 2 }",
        top="classes = ['car']",
    )
    assert study.run() == 0
    page = (study.out / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}

    (probed := tmp_path / "probed.html").write_text(page + PROBE, encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = [chromium, *flags, f"--user-data-dir={tmp_path / 'profile'}", probed.as_uri()]
    dom = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout.decode()
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert (seen["broken"], seen["overflows"]) == (0, False)
    assert seen["variants"] == ["variant", "plain", name]
    assert set(seen["pictures"]) > {
        "Differences from the first variant",
        "Accuracy against training time (s)",
        "Precision and recall of car",
        "The latent matrix W",
        "Isomap by group",
        "Isomap by view",
        "AP by epoch",
    }
    assert any(alt.startswith("train-000") for alt in seen["pictures"])
