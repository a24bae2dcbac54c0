import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reportgen.checksums import checksum
from reportgen.errors import InputError, ReportgenError
from reportgen.render.publish import SIGNATURE, Folder

OLD = {"report.html": "old", "report.pdf": "old", "tables/old.tsv": "old", "figures/a.svg": "old"}
NEW = {"report.html": "new", "tables/new.tsv": "new", "figures/a.svg": "new"}


def publish(path, files, inputs=()):
    with Folder(path, inputs).staging() as staging:
        for name, content in files.items():
            staging.write(name, content)
        outputs = [{"name": name, "sha256": known} for name, known in staging.checksums.items()]
        staging.publish(json.dumps({"outputs": outputs}))


def contents(path):
    files = (file for file in path.rglob("*") if file.is_file() and file.name != "results.json")
    return {file.relative_to(path).as_posix(): file.read_text() for file in files}


def is_whole(path):
    outputs = json.loads((path / "results.json").read_text())["outputs"]
    return all(checksum(path / entry["name"]) == entry["sha256"] for entry in outputs)


def test_rebuild_removes_its_own_stale_files_and_nothing_else(tmp_path):
    publish(tmp_path, OLD | {"tables/edited.tsv": "old"})
    theirs = {"notes.txt": "mine", "tables/mine.tsv": "mine", "tables/edited.tsv": "mine"}
    for name, content in theirs.items():
        (tmp_path / name).write_text(content)
    publish(tmp_path, NEW)
    assert contents(tmp_path) == NEW | theirs
    assert is_whole(tmp_path)


def test_a_record_cannot_have_files_outside_the_folder_removed(tmp_path):
    (victim := tmp_path / "thesis.tsv").write_text("mine")
    (out := tmp_path / "out").mkdir()
    names = ["../thesis.tsv", "tables/../../thesis.tsv", str(victim)]
    outputs = [{"name": name, "sha256": checksum(victim)} for name in names]
    (out / "results.json").write_text(json.dumps({"outputs": outputs}))
    publish(out, NEW)
    assert victim.read_text() == "mine"


def test_a_file_that_reportgen_did_not_write_is_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"report\.html, which reportgen did not write"):
        publish(tmp_path, NEW)
    assert contents(tmp_path) == {"report.html": "mine"}


def test_an_input_is_neither_overwritten_nor_removed(tmp_path):
    publish(tmp_path, OLD)
    with pytest.raises(InputError, match="would overwrite this input"):
        publish(tmp_path, OLD, inputs=[tmp_path / "tables/old.tsv"])
    publish(tmp_path, NEW, inputs=[tmp_path / "tables/old.tsv"])
    assert contents(tmp_path) == NEW | {"tables/old.tsv": "old"}


def test_a_full_disk_leaves_the_previous_report(tmp_path):
    def filling():
        yield b"part"
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    publish(tmp_path, OLD)
    with pytest.raises(ReportgenError, match="No space left"):
        publish(tmp_path, NEW | {"tables/large.tsv": filling()})
    assert contents(tmp_path) == OLD
    assert is_whole(tmp_path)


KILLED_AT_A_MOVE = """
import os, sys, pathlib
from tests.render.test_publish import publish
moves, move = int(sys.argv[2]), pathlib.Path.replace
def dying(*arguments):
    global moves
    if (moves := moves - 1) < 0:
        os._exit(9)
    return move(*arguments)
pathlib.Path.replace = dying
publish(pathlib.Path(sys.argv[1]), {"tables/killed.tsv": "killed", "report.html": "killed"})
"""


@pytest.mark.parametrize("moves", range(4))
def test_a_kill_while_publishing_shows_and_is_repaired(tmp_path, moves):
    publish(tmp_path, OLD)
    command = [sys.executable, "-c", KILLED_AT_A_MOVE, tmp_path, str(moves)]
    assert subprocess.run(command, cwd=Path(__file__).parents[2], check=False).returncode == 9
    assert is_whole(tmp_path) if moves == 0 else not (tmp_path / "results.json").exists()
    publish(tmp_path, NEW)
    assert contents(tmp_path) == NEW


def test_builds_into_one_folder_do_not_mix(tmp_path):
    builds = [{f"figures/f{i}.svg": str(n) for i in range(n, n + 30)} for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda files: publish(tmp_path, files), builds))
    assert contents(tmp_path) in builds
    assert is_whole(tmp_path)


def test_each_edit_is_kept_under_a_name_of_its_own(tmp_path):
    publish(tmp_path, OLD)
    for edit in ("first", "second"):
        (tmp_path / "report.html").write_text(edit)
        publish(tmp_path, NEW)
    kept = {"report.edited.html": "first", "report.edited-2.html": "second"}
    assert contents(tmp_path) == NEW | kept


def test_without_the_record_whatever_differs_is_kept(tmp_path):
    files = NEW | {"summary.md": f"{SIGNATURE} 1."}
    publish(tmp_path, files)
    (tmp_path / "results.json").unlink()
    (tmp_path / "report.html").write_text("mine")
    publish(tmp_path, files)
    assert contents(tmp_path) == files | {"report.edited.html": "mine"}


def test_a_folder_in_the_place_of_a_file_stops_publishing_whole(tmp_path):
    publish(tmp_path, OLD)
    (tmp_path / "tables/new.tsv").mkdir()
    with pytest.raises(InputError, match="needs this name for a file"):
        publish(tmp_path, NEW)
    assert contents(tmp_path) == OLD
    assert is_whole(tmp_path)
