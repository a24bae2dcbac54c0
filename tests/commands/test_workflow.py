import json
import os
import subprocess
import sys
from pathlib import Path

from tests.commands.commands import ROOT, differences, files_in
from tests.studies import SPEC, write_study


def run(tmp_path, flags=""):
    """Return the exit status, and when each report was written."""
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "configs/Snakefile", "-c2", "-k"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = subprocess.run(
        [*command, "--config", f"flags=--format html {flags}"], cwd=tmp_path, env=env, check=False
    )
    reports = tmp_path.glob("reports/*/report.html")
    return done.returncode, {path.parent.name: path.stat().st_mtime_ns for path in reports}


def test_snakemake_builds_what_it_can_and_then_only_what_changed(tmp_path):
    for name, case in (("first", "treated"), ("second", "treated"), ("broken", "treatd")):
        write_study(tmp_path / "specs" / name, genes=150, samples=8)
        spec = SPEC.replace('file = "', f'file = "{name}/').replace('"sets', f'"{name}/sets')
        (tmp_path / f"specs/{name}.toml").write_text(spec.replace('e = "treated"', f'e = "{case}"'))

    status, built = run(tmp_path)
    assert status != 0
    assert built.keys() == {"first", "second"}
    assert 'Did you mean "treated"?' in (tmp_path / "reports/logs/broken.log").read_text()

    (tmp_path / "specs/broken.toml").unlink()
    samples = tmp_path / "specs/second/samples.tsv"
    samples.write_text(samples.read_text().replace("age", "weight"))
    status, rebuilt = run(tmp_path)
    assert status == 0
    assert rebuilt["first"] == built["first"]
    assert rebuilt["second"] > built["second"]


def test_a_build_that_failed_fails_again(tmp_path):
    spec = write_study(tmp_path / "specs", genes=150, samples=8)
    assert run(tmp_path)[0] == 0
    report = files_in(tmp_path / "reports/spec")

    spec.write_text(SPEC.replace('e = "treated"', 'e = "treatd"'))
    assert [run(tmp_path)[0] for _ in range(2)] == [1, 1]
    assert differences(report, files_in(tmp_path / "reports/spec")) == [".built"]

    spec.write_text(SPEC.replace("G0001", "ABSENT"))
    assert [run(tmp_path, "--strict")[0] for _ in range(2)] == [1, 1]
    results = json.loads((tmp_path / "reports/spec/results.json").read_text())
    assert "ABSENT" in " ".join(results["cautions"])
