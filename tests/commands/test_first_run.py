"""The first build on a machine, which compiles the kernels."""

import os
import subprocess
import sys

from tests.commands.commands import ROOT, reportgen
from tests.studies import write_study


def python(code, cache):
    command = [sys.executable, "-c", f"from reportgen.first_run import *; {code}"]
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run(command, cwd=ROOT, env=env, check=True, capture_output=True).stdout


def test_a_build_takes_the_rehearsed_kernels_as_they_are(tmp_path):
    cache = tmp_path / "cache"
    assert python("print(cache_is_empty()); rehearse()", cache).strip() == b"True"
    rehearsed = {path.name.partition("-")[0] for path in cache.rglob("*.nbc")}
    assert {name.partition(".")[0] for name in rehearsed} == {"partition", "random_sets", "spheres"}

    env = {"NUMBA_CACHE_DIR": str(cache), "NUMBA_DEBUG_CACHE": "1"}
    log = reportgen("build", write_study(tmp_path), "--format", "html", env=env).stdout
    saved = [line for line in log.splitlines() if "data saved" in line]
    assert saved
    assert [line for line in saved if any(name in line for name in rehearsed)] == []
    assert python("print(cache_is_empty())", cache).strip() == b"False"
