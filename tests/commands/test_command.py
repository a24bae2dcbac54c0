"""What CI relies on, shown on the real command."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from reportgen import __version__
from reportgen.checksums import checksum
from tests.commands.commands import (
    COMMAND,
    differences,
    files_in,
    page_data,
    reportgen,
    with_start_up,
)
from tests.studies import SPEC, write_study


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A study's folder, with its report built in `report`."""
    spec = write_study(tmp_path_factory.mktemp("first"), genes=2500)
    reportgen("build", spec, "--threads", "1", "--strict", env={"PYTHONHASHSEED": "1"})
    return spec.parent


@pytest.fixture
def study(first, tmp_path):
    return shutil.copytree(first, tmp_path / "study")


def test_version_is_printed():
    assert reportgen("--version").stdout == f"reportgen {__version__}\n"


def test_results_list_every_output_with_its_checksum(first):
    results = json.loads((first / "report/results.json").read_text())
    listed = {entry["name"]: entry["sha256"] for entry in results["outputs"]}
    present = files_in(first / "report").keys() - {"results.json"}
    assert listed == {name: checksum(first / "report" / name) for name in present}
    assert {"name": "sets.gmt", "sha256": checksum(first / "sets.gmt")} in results["inputs"]
    assert results["spec"]["expression"]["file"] == "expression.tsv"
    assert "date" not in results


def test_outputs_are_the_same_bytes_in_other_surroundings(first, study):
    shutil.rmtree(study / "report")
    other = {"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo", "LC_ALL": "POSIX", "PYTHONUTF8": "0"}
    other |= {"HOME": "/nonexistent", "OMP_NUM_THREADS": "3"}
    done = reportgen("build", "spec.toml", "--threads", "3", "--quiet", cwd=study, env=other)
    assert done.stdout == done.stderr == ""
    assert differences(files_in(first / "report"), files_in(study / "report")) == []


def test_another_order_of_rows_changes_only_the_checksums(first, study):
    def page(report):
        html = (report / "report.html").read_text()
        return re.sub(r'id="study">[^<]*', "", html).encode() + page_data(html)

    expected = page(first / "report")
    for name in ("expression.tsv", "samples.tsv", "sets.gmt"):
        lines = (study / name).read_text().splitlines(keepends=True)
        start = 0 if name.endswith("gmt") else 1
        (study / name).write_text("".join(lines[:start] + lines[start:][::-1]))
        expected = expected.replace(*(checksum(f / name).encode() for f in (first, study)))
    log = reportgen("build", study / "spec.toml", "--format", "html", "--verbose").stderr
    rebuilt = files_in(study / "report")
    changed = differences(files_in(first / "report"), rebuilt)
    assert changed == ["report.html", "report.pdf", "results.json", "summary.pdf"]
    assert page(study / "report") == expected
    assert "report.pdf" not in rebuilt
    assert log.count("peak memory") == log.count("\n[") == 8


def test_strict_fails_on_a_caution_and_the_date_comes_from_the_environment(study):
    (study / "spec.toml").write_text(SPEC.replace("G0001", "ABSENT"))
    command = ("build", study / "spec.toml", "--format", "html", "--strict", "--quiet")
    done = reportgen(*command, status=3, env={"SOURCE_DATE_EPOCH": "1700000000"})
    assert "ABSENT" in done.stderr
    summary = (study / "report/summary.md").read_text()
    assert "ABSENT" in summary
    assert "2023-11-14" in summary


def test_faults_come_together_and_nothing_is_written(study):
    second = '[[comparison]]\nname = "b"\nvariable = "group"\ncase = "treated"\ncontrol = "ctrl"'
    (study / "spec.toml").write_text(SPEC.replace('case = "treated"', 'case = "treatd"') + second)
    for command in (["build", "--out", study / "new"], ["check"]):
        message = reportgen(*command, study / "spec.toml", status=2).stderr
        assert "spec.toml, comparison[0].case" in message
        assert 'Did you mean "treated"?' in message
        assert "comparison[1].control" in message
    assert not (study / "new").exists()


def test_check_says_what_it_understood(first):
    lines = reportgen("check", first / "spec.toml").stdout
    assert "2,500 rows x 24 samples, read as log2" in lines
    assert "treated (12 samples) with control (12 samples)" in lines


def test_an_input_in_the_output_folder_is_not_overwritten(study):
    spec = '[expression]\nfile = "report/tables/prepared_matrix.tsv"'
    (study / "spec.toml").write_text(spec)
    assert "overwrite this input" in reportgen("build", study / "spec.toml", status=2).stderr


NO_PANGO = """
import cffi
def refuse(self, name, *_):
    raise OSError(f"cannot load library {name!r}")
cffi.FFI.dlopen = refuse
"""


def test_without_pango_the_html_is_written_and_the_old_pdf_goes(study, tmp_path):
    env = with_start_up(tmp_path / "site", NO_PANGO)
    done = reportgen("build", study / "spec.toml", "--format", "pdf", status=4, env=env)
    assert "libpango-1.0-0" in done.stderr
    assert (study / "report/report.html").exists()
    assert not (study / "report/report.pdf").exists()


def test_a_file_that_cannot_be_written_leaves_the_previous_report(first, study):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    (study / "spec.toml").write_text(SPEC.replace("Simulated", "Another"))
    done = reportgen("build", study / "spec.toml", "--format", "html", status=1, preexec_fn=limit)
    assert "Could not write the report" in done.stderr
    assert differences(files_in(first / "report"), files_in(study / "report")) == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_build_leaves_the_previous_report_and_no_worker(first, study, stop):
    (study / "spec.toml").write_text(SPEC.replace("Simulated", "Another"))
    with psutil.Popen(
        [*COMMAND, "build", str(study / "spec.toml")],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as build:
        assert any("Coherence" in line for line in build.stderr)
        (worker,) = build.children()
        build.send_signal(stop)
        assert "Traceback" not in build.stderr.read()
        assert build.wait() in (128 + stop, -stop)
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 60
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, "the worker outlived the build"
            time.sleep(0.05)
    assert differences(files_in(first / "report"), files_in(study / "report")) == []


def test_threads_default_to_the_cpus_that_the_build_may_use(study):
    def confine():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    (study / "expression.tsv").write_text("")  # the build says so before it reads
    done = reportgen("build", study / "spec.toml", "--verbose", status=2, preexec_fn=confine)
    assert done.stderr.startswith("Threads: 1\n")


def test_two_builds_into_one_folder_leave_one_whole_report(study):
    titles = ("First", "Second")
    for title in titles:
        (study / f"{title}.toml").write_text(SPEC.replace("Simulated", title))
    command = [*COMMAND, "build", "--format", "html", "--quiet"]
    builds = [subprocess.Popen([*command, study / f"{title}.toml"]) for title in titles]
    assert [build.wait() for build in builds] == [0, 0]
    results = json.loads((study / "report/results.json").read_text())
    assert all(checksum(study / "report" / o["name"]) == o["sha256"] for o in results["outputs"])
    assert results["spec"]["title"] in (study / "report/report.html").read_text()


def test_a_terminal_gets_a_bar(study):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "build", study / "spec.toml", "--format", "html"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as build:
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert build.returncode == 0
    assert b"Reading the study" in shown
    assert b"\x1b[" in shown
    assert b"[1/8]" not in shown


def test_an_edited_output_is_kept_by_a_rebuild(first, study):
    for name in ("summary.md", "tables.xlsx"):
        (study / "report" / name).write_text("my notes")
    done = reportgen("build", study / "spec.toml", "--format", "html", "--quiet")
    assert "summary.md had been edited, and is kept as summary.edited.md" in done.stderr
    files = files_in(study / "report")
    assert files["summary.edited.md"] == files["tables.edited.xlsx"] == b"my notes"
    assert files["summary.md"] == (first / "report/summary.md").read_bytes()


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [("tables", "needs this name for a folder"), ("~$tables.xlsx", "open in another program")],
)
def test_an_obstacle_stops_the_build_before_it_starts(study, obstacle, cause):
    shutil.rmtree(study / "report" / obstacle, ignore_errors=True)
    (study / "report" / obstacle).write_text("mine")
    before = files_in(study / "report")
    log = reportgen("build", study / "spec.toml", status=2).stderr
    assert cause in log
    assert "Reading the study" not in log
    assert files_in(study / "report") == before


def test_verbose_needs_no_module_that_windows_lacks(study, tmp_path):
    env = with_start_up(tmp_path / "site", "import sys; sys.modules['resource'] = None")
    done = reportgen("build", study / "spec.toml", "--format", "html", "--verbose", env=env)
    assert "s of CPU" in done.stderr


DYING_WORKER = """
import os, sys
if "-P" in sys.orig_argv:
    print("a library crashed", file=sys.stderr, flush=True)
    os._exit(1)
"""


def test_what_a_dying_worker_said_is_passed_on(study, tmp_path):
    env = with_start_up(tmp_path / "site", DYING_WORKER)
    assert "a library crashed" in reportgen("build", study / "spec.toml", status=4, env=env).stderr


def test_text_that_no_font_has_is_named(study, tmp_path):
    (fonts := tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    (study / "spec.toml").write_text(SPEC.replace("Simulated", "白血病"), encoding="utf-8")
    env = {"FONTCONFIG_FILE": str(fonts)}
    done = reportgen("build", study / "spec.toml", "--strict", status=3, env=env)
    assert "no font for CJK text" in done.stderr
