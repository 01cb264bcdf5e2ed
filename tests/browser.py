"""Looking at a page in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

_ERRORS = "<script>const errors = []; onerror = message => { errors.push(message) }</script>"
_PROBE = """<script>addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(node => node.textContent);
  const rows = selector => all(selector + " tr").map(r => [...r.cells].map(c => c.textContent));
  const broken = all("img").filter(image => !image.naturalWidth).length;
  const seen = (() => { SCRIPT })();
  const overflows = document.documentElement.scrollWidth > innerWidth;
  document.title = JSON.stringify([seen, errors, broken, overflows]);
})</script>"""


def probe(path, script):
    """What a script returns on a page, which must be offline, whole and free of errors."""
    if not (chromium := shutil.which("chromium")):
        assert os.environ.get("CI") != "true", "CI must install chromium"
        pytest.skip("chromium is not installed")
    page = path.read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(#|.{5})', page)) <= {"data:", "#"}
    page = page.replace("</head>", _ERRORS + "</head>") + _PROBE.replace("SCRIPT", script)
    (probed := path.absolute().with_name("probed.html")).write_text(page, encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    flags += ["--window-size=1200,900", f"--user-data-dir={probed.with_name('profile')}"]
    command = [chromium, *flags, probed.as_uri()]
    dom = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout.decode()
    seen, *faults = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert faults == [[], 0, False]
    return seen
