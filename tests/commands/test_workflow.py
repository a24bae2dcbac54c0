import os
import subprocess
import sys
from pathlib import Path

from tests.commands.commands import ROOT
from tests.studies import SPEC, write_study


def test_snakemake_builds_what_it_can_and_then_only_what_changed(tmp_path):
    for name, case in (("first", "treated"), ("second", "treated"), ("broken", "treatd")):
        write_study(tmp_path / "specs" / name, genes=150, samples=8)
        spec = SPEC.replace('file = "', f'file = "{name}/').replace('"sets', f'"{name}/sets')
        (tmp_path / f"specs/{name}.toml").write_text(spec.replace('e = "treated"', f'e = "{case}"'))

    def run():
        """Return the exit status, and when each report was written."""
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "configs/Snakefile", "-c2", "-k"]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        done = subprocess.run(
            [*command, "--config", "flags=--format html"], cwd=tmp_path, env=env, check=False
        )
        reports = tmp_path.glob("reports/*/report.html")
        return done.returncode, {path.parent.name: path.stat().st_mtime_ns for path in reports}

    status, built = run()
    assert status != 0
    assert built.keys() == {"first", "second"}
    assert 'Did you mean "treated"?' in (tmp_path / "reports/logs/broken.log").read_text()

    (tmp_path / "specs/broken.toml").unlink()
    samples = tmp_path / "specs/second/samples.tsv"
    samples.write_text(samples.read_text().replace("age", "weight"))
    status, rebuilt = run()
    assert status == 0
    assert rebuilt["first"] == built["first"]
    assert rebuilt["second"] > built["second"]
