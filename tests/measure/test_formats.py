"""Each format, with names that mean something in it. The page is opened in Chromium."""

import csv
import html
import io
import json
import os
import re
import shutil
from dataclasses import replace

import pytest

import fsmgen
from fsmgen._measure.formats import format_of
from fsmgen._measure.plot import Axis, plot
from fsmgen._measure.results import Comparison, Row
from fsmgen._tools import run

ROW = Row(design="x", encoding="binary", target="ice40", state_bits=2, flip_flops=2, luts=0)
NAME = '</title><script>alert("x")</script>&amp;'
STATES = ["<b>", "état", "<img src=x>"]


def rendered(format, *names):
    return Comparison([replace(ROW, design=name) for name in names], {}, 5).render(format)


def test_csv_keeps_text_and_disarms_formulas():
    plain, formulas = ['a,"b"\nc', "état", "1e5"], ["=1+1", "+a", "-a", "@a", "\ta", " =a"]
    rows = list(csv.DictReader(io.StringIO(rendered("csv", *plain, *formulas), newline="")))
    assert [row["design"] for row in rows] == plain + [f"'{text}" for text in formulas]
    assert (rows[0]["luts"], rows[0]["fmax_mhz"]) == ("0", "")


def test_json_has_null_for_a_missing_figure():
    (row,) = json.loads(rendered("json", "=é"))
    assert (row["design"], row["luts"]) == ("=é", 0)
    assert row["fmax_mhz"] is row["fmax_min_mhz"] is row["fmax_max_mhz"] is None


def test_markdown_and_tables_keep_a_name_in_its_cell():
    names = ["a|b", "<b>*x*", "uart_tx", "_a_", "a\nb", "\x1b[2J", "007"]
    cells = [line.split(" ")[1] for line in rendered("markdown", *names).splitlines()[2:9]]
    assert cells == [r"a\|b", r"\<b\>\*x\*", "uart_tx", r"\_a\_", r"a\\nb", r"\\x1b\[2J", "007"]
    lines = rendered("table", *names).splitlines()
    assert [line.split()[0] for line in lines[2:9]] == [*names[:4], r"a\nb", r"\x1b[2J", "007"]
    assert lines[2].split()[1:] == ["binary", "2", "2", "0", "-", "-"]
    assert lines[-1].endswith("constant has no Fmax.")


def test_the_extension_picks_the_format_and_an_unknown_one_is_refused():
    assert [format_of(p) for p in ("a.HTML", "a.md", "a.txt", None)] == [
        *("html", "markdown", "table", "table")
    ]
    with pytest.raises(fsmgen.InputError, match="did you mean 'html'"):
        rendered("htm", "x")


@pytest.mark.parametrize("highest", [0, 1, 5, 27, 100, 626.57, 16384])
def test_an_axis_holds_its_values_with_a_few_ticks(highest):
    axis = Axis.holding(highest, 0, 100)
    assert 0 <= axis.place(highest) < 100 and 2 <= len(axis.ticks) <= 7


def test_marks_of_nearly_one_size_are_set_apart_in_order_and_others_stay():
    rows = [replace(ROW, luts=n, fmax_mhz=200, seeds_mhz=(200,)) for n in (31, 32, 31, 10)]
    drawn = plot(rows, "luts", "LUTs")
    first, larger, twin, alone = (mark.x for mark in drawn.marks)
    assert twin - first > 10 and larger - twin > 10 and alone == drawn.x.place(10)


def test_a_page_explains_a_diagram_that_is_too_large_and_a_row_that_failed():
    ring = fsmgen.compile(fsmgen.load("ring_counter", states=70)).design
    failed = replace(ROW, error=fsmgen.ToolError("does not fit: <1>"))
    page = Comparison([failed], {"x": ring}, 5).render("html")
    assert "With 70 states" in page and "does not fit: &lt;1&gt;" in page


# The page forbids scripts, so a second page frames it and reports what the browser made of it.
PROBE = """<!DOCTYPE html><meta charset="utf-8"><pre></pre><script>
function probe(page) {
  const all = (selector, from = page) => [...from.querySelectorAll(selector)];
  const texts = (selector, from) => all(selector, from).map(node => node.textContent.trim());
  const box = node => node.getBoundingClientRect().toJSON();
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    foreign: all("script, b, img, iframe, [src], [href]:not([href^='data:'])").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    rows: all("#results tbody tr").map(row => texts("td", row)),
    fastest: texts(".fastest .encoding"),
    diagram: texts(".diagram text"),
    plots: all(".plot").map(plot => ({
      box: box(plot), texts: texts("text", plot),
      medians: all(".median", plot).map(box), spreads: all(".spread", plot).map(box)})),
    paths: all(".path").map(path => texts("code", path)),
    tools: texts("#tools td"),
  });
}
</script>
<iframe width="420" height="900" onload="probe(this.contentDocument)" srcdoc="PAGE"></iframe>
"""


def in_browser(page, folder):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("chromium is not on PATH")
    (folder / "probe.html").write_text(PROBE.replace("PAGE", html.escape(page)), "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    args = [*flags.split(), f"--user-data-dir={folder}/profile", (folder / "probe.html").as_uri()]
    dom = run(browser, args, cwd=folder, timeout=300).output
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))


def test_the_page_in_a_narrow_browser(tmp_path):
    machine = fsmgen.Machine(NAME)
    go, states = machine.input("<i>go", 6), machine.states(*STATES)
    for n, state in enumerate(states):
        state.goto(states[n - 1], when=go == 5 + 20 * n)
    states[1].during(machine.output("a&b").eq(1))
    rows = fsmgen.compare(machine, ["one-cold", "binary"], seeds=2)
    seen = in_browser(rows.render("html"), tmp_path)

    assert seen["title"].startswith(NAME) and seen["foreign"] == seen["overflow"] == 0
    assert [cells[:6] for cells in seen["rows"]] == [
        [NAME, r.encoding, *map(str, (r.state_bits, r.flip_flops, r.luts)), f"{r.fmax_mhz:.1f}"]
        for r in rows
    ]
    fastest = max(row.fmax_mhz for row in rows)
    assert seen["fastest"] == [row.encoding for row in rows if row.fmax_mhz == fastest]
    assert set(STATES) <= set(seen["diagram"])
    for drawn, title in zip(seen["plots"], ("flip-flops", "LUTs"), strict=True):
        assert {title, "Fmax (MHz)"} <= set(drawn["texts"])
        frame = drawn["box"]
        for mark, spread, row in zip(drawn["medians"], drawn["spreads"], rows, strict=True):
            assert frame["left"] < mark["left"] < mark["right"] < frame["right"]
            assert frame["top"] < spread["top"] <= mark["bottom"] < frame["bottom"]
            assert (spread["height"] > 0) == (row.fmax_max_mhz - row.fmax_min_mhz > 0.3)
    cold, binary = seen["plots"][0]["medians"]
    assert cold["left"] > binary["left"]  # three flip-flops against two
    assert seen["paths"] == [[h.signal for h in row.critical_path if h.signal] for row in rows]
    assert all(len(path) >= 2 for path in seen["paths"])
    assert set(rows[0].tools.values()) < set(seen["tools"])
