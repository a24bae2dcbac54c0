"""Running the real command."""

import base64
import os
import re
import subprocess
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "reportgen"]


def reportgen(*arguments, status=0, cwd=None, env=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | (env or {}),
        check=False,
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def with_start_up(folder, code):
    """Return the environment in which every Python process first runs `code`."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(folder)}


def files_in(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def differences(first, second):
    return sorted(name for name in first | second if first.get(name) != second.get(name))


def page_data(html):
    """Return the block of data in a page, unpacked far enough to search its text."""
    return zlib.decompress(base64.b64decode(re.search(r'id="study">([^<]*)', html)[1]))
