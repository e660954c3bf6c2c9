import json

import pytest

from graph_builders.artifact import open_artifact, writing_artifact
from stages.errors import InputError


def write(out, content="first", kind="run"):
    with writing_artifact(out, kind, {}) as folder:
        (folder / "weights").write_text(content)
        (folder / "predictions.csv").write_text(content)
    return out


def test_a_failed_write_keeps_the_old_artifact(tmp_path):
    out = write(tmp_path / "run")
    with pytest.raises(OSError), writing_artifact(out, "run", {}) as folder:
        (folder / "weights").write_text("half")
        raise OSError
    assert (out / "weights").read_text() == "first"
    assert list(tmp_path.iterdir()) == [out]


def test_the_users_files_and_edits_survive_a_rewrite(tmp_path):
    out = write(tmp_path / "run")
    (out / "notes.txt").write_text("mine")
    (out / "predictions.csv").write_text("corrected")
    open_artifact(out)
    out.rename(tmp_path / ".run.replaced")  # as a kill between the two renames leaves it
    write(out, "second")
    contents = {path.name: path.read_text() for path in out.iterdir()}
    assert (contents["notes.txt"], contents["predictions.csv"]) == ("mine", "second")
    assert "corrected" in contents.values()


def test_what_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/manifest.json").write_text("{}")
    for out in [tmp_path / "theirs", tmp_path / "theirs/manifest.json", write(tmp_path / "graph", kind="graph")]:
        with pytest.raises(InputError, match="left alone"):
            write(out)
    assert (tmp_path / "theirs/manifest.json").read_text() == "{}"


def test_damage_is_named(tmp_path):
    out = write(tmp_path / "run")
    (out / "weights").write_text("frist")
    with pytest.raises(InputError, match="weights does not match its checksum"):
        open_artifact(out)
    (out / "weights").unlink()
    with pytest.raises(InputError, match="weights is missing"):
        open_artifact(out)


def test_a_newer_format_is_refused(tmp_path):
    manifest = write(tmp_path / "run") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        open_artifact(tmp_path / "run")
