"""Reports and exports. A user's text stays text in all of them."""

import csv
import io
import json
import os
import re
import socket
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from runtime.testing.fixtures import bin_dir

NAME = '=1+1 <script>"a" & $\\b$</script>'


@pytest.fixture
def results(quern, suite):
    cases = {"name": NAME, "variables": {"seconds": 2}}, {"name": "b", "variables": {"wrong": 1}}
    quern("run", "--no-limits", *suite(*cases), "--label", NAME, "--out", "out", status=1)
    return "out"


def test_every_export_parses_and_keeps_the_name(quern, results):
    def exported(kind):
        return quern("export", "--format", kind, results).out

    entries = json.loads(exported("google-benchmark"))["benchmarks"]
    assert [e["real_time"] for e in entries if e["name"] == f"{NAME}/solve"] == [2000] * 3
    (entry,) = json.loads(exported("github-action"))
    assert (entry["name"], entry["value"], entry["unit"]) == (f"{NAME}/solve", 2000, "ms")

    rows = list(csv.DictReader(io.StringIO(exported("csv"))))
    assert {(row["case"], row["phase"], row["seconds"]) for row in rows} == {
        (f"'{NAME}", "solve", "2.0"),
        (f"'{NAME}", "setup", "0.5"),
        ("b", "", ""),
    }
    assert [rows[0][key] for key in ("figure", "value", "unit", "nodes", "hosts")] == [
        *("solve", "2.0", "s", "1", socket.gethostname())
    ]
    assert f"'{NAME}/solve" in next(csv.reader(io.StringIO(exported("history"))))

    tests = ElementTree.fromstring(exported("junit"))
    assert {test.get("name"): len(test) for test in tests} == {NAME: 0, "b": 1}
    assert tests.get("failures") == "1"
    assert "result file" in quern("export", "--format=csv", results, "--out=0.h5", status=2).err


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_page_in_which_names_stay_text(quern, suite, results):
    quern("run", "--no-limits", *suite({"name": NAME, "repeats": 1}), "--out", "later")
    quern("report", results, "later")
    page = Page("report.html")
    assert NAME in page.text
    assert "History" in page.text
    assert "script" not in page.tags
    assert all(link.startswith(("#", "data:")) for link in page.links)


def test_the_report_of_a_folder_of_runs_opens_with_the_verdict(quern, suite, scripted):
    for day, (a, b) in enumerate([(1, 1), (1, 2), (1, 2), (1.5, 2)], 1):
        cases = scripted("a", [a] * 3), scripted("b", [b] * 3) | {"variables": {"n": 1}}
        other = scripted("c", [day] * 3) | {"variables": {"n": day // 3}}
        os.environ["LOADEDMODULES"] = f"mpi/{a}"
        quern("run", "--no-limits", *suite(*cases, other), "--out", f"runs/day{day}")
    index = json.loads(Path("runs/day3/quern.json").read_text())
    index["cases"][0]["launches"].pop()
    Path("runs/day3/quern.json").write_text(json.dumps(index))
    Path("runs/broken").mkdir()
    Path("runs/broken/quern.json").write_text("{")

    assert "runs/broken" in quern("report", "runs", "--base", "runs/day2").err
    assert "REGRESSION a, phase solve: 50.0% slower" in Page("report.html").text
    quern("report", "runs")
    html = Path("report.html").read_text()
    opening = html[html.index("<h1>") : html.index("</section>")]
    assert "day3 was interrupted" in opening
    assert "b has been 2.00 times as slow since day2" in opening
    assert "LOADEDMODULES: mpi/1 \u2192 mpi/1.5" in opening
    assert '"good"' not in opening
    cells = "|".join(re.findall(r"<td[^>]*>([^<]*)", html))
    for row in ("a|day4|50.0% slower", "b|day2|2.00 times", "c|day3|another problem: n 0 -&gt; 1"):
        assert row in cells


def test_the_report_names_the_rank_that_the_others_wait_for(quern, run):
    deck = "sample solve 9 8 9\nwaited solve 7 2 6\ncheck error 0 0\n"
    quern("report", run("harness_probe", deck, ranks=3, output=True).output)
    cells = re.findall(r"<td[^>]*>([^<]*)", Path("report.html").read_text())
    host = cells.index(socket.gethostname())
    assert cells[host - 2 : host + 4] == ["solve", "1", cells[host], "-", "6.00 s", "2.00"]


def test_a_real_run_gets_its_share_of_the_roofline(quern):
    flags = ["--prefix", bin_dir().parent, "--suite", "smoke", "--filter", "gemm", "--repeats", 1]
    flags += ["--backend", "serial", "--ranks", 1, "--launcher", "none", "--var", "batch=100"]
    printed = quern("run", *flags, "--out", "out").out
    bandwidth, peak = map(float, re.search(r"on 1 core +(\S+) +(\S+)", printed).groups())
    (row,) = csv.DictReader(io.StringIO(quern("export", "--format", "csv", "out").out))
    least = max(float(row["bytes"]) / bandwidth, float(row["flops"]) / peak) / 1e9
    assert float(row["roofline_share"]) == pytest.approx(least / float(row["seconds"]), rel=0.01)
    quern("report", "out")
    assert "Roofline" in Page("report.html").text
