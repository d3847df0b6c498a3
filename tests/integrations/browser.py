"""The HTML report, in Chromium."""

import html
import json
import os
import re

from runner.tools import GCNC, run, run_quietly
from scripts.report import holding

# Clicks the plot where the curve is highest, and tells what the page then shows.
PROBE = """<script>
onload = () => {
  const curve = document.querySelector("path.v"), box = curve.getBoundingClientRect();
  const height = link => parseInt(link.textContent);
  const fullest = [...document.querySelectorAll("svg a")].reduce((a, b) => height(b) > height(a) ? b : a);
  fullest.dispatchEvent(new MouseEvent("click", {bubbles: true}));
  const seen = {
    width: box.width, height: box.height, peak: height(fullest), row: document.querySelector(":target").textContent,
    steps: document.querySelectorAll(".step").length, marks: document.querySelectorAll("rect.mark").length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    loads: performance.getEntriesByType("resource").length,
  };
  document.body.innerHTML = "<pre id=seen></pre>";
  document.getElementById("seen").textContent = JSON.stringify(seen);
};
</script>"""


def test_the_plot_leads_to_the_listing(work):
    page = work / "report.html"
    run_quietly(GCNC, "-mcpu=gfx1100", "-filetype=null", f"--report={page}", input=holding(70))
    page.write_text(page.read_text() + PROBE)
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    flags += ["--disable-component-update", "--window-size=1280,900", f"--user-data-dir={work}/profile"]
    document = run("chromium", *flags, *(["--no-sandbox"] if os.geteuid() == 0 else []), "--dump-dom", page.as_uri())
    seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*)</pre>', document)[1]))
    assert seen["width"] > 900 and seen["height"] > 150 and not seen["overflows"] and not seen["loads"], seen
    assert seen["steps"] >= 4 and seen["marks"] and seen["peak"] > 200, seen
    assert int(seen["row"].split()[1]) == seen["peak"], seen
