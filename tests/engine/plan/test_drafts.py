import os
import subprocess
import sys

import pytest

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.editor import drafts
from brainless_engine.plan.editor.autosave import Autosave, left_behind
from brainless_engine.plan.editor.drafts import Conflict, Draft
from brainless_engine.plan.toml_edits import put


@pytest.fixture
def path(tmp_path):
    (tmp_path / "plans").mkdir()
    path = tmp_path / "plans" / "mine.toml"
    path.write_text("blocks = 1\n")
    return path


def test_saving_keeps_the_mark_the_endings_the_mode_and_the_link(path):
    path.write_bytes(b"\xef\xbb\xbf# mine\r\nBlocks = 1 # few\r\n")
    path.chmod(0o640)
    (link := path.with_name("link.toml")).symlink_to(path)
    draft = Draft.open(link)
    draft.text = put(draft.text, ("blocks",), 2)
    assert draft.unsaved
    draft.save(link)
    assert path.read_bytes() == b"\xef\xbb\xbf# mine\r\nBlocks = 2 # few\r\n"
    assert (path.stat().st_mode & 0o777, link.is_symlink(), draft.unsaved) == (0o640, True, False)


@pytest.mark.parametrize("own", [True, False])
def test_leave_to_replace_a_file_covers_only_what_was_there(path, own):
    draft = Draft.open(path) if own else Draft("blocks = 1\n", "", "new")
    path.write_text("blocks = 2\n")
    with pytest.raises(Conflict, match="changed on disk" if own else "exists") as first:
        draft.save(path)
    path.write_text("blocks = 3\n")
    with pytest.raises(Conflict) as second:
        draft.save(path, first.value.found)
    assert path.read_text() == "blocks = 3\n"
    draft.save(path, second.value.found)
    assert path.read_text() == "blocks = 1\n"


def test_a_shipped_plan_is_copied_and_never_written(path, monkeypatch):
    monkeypatch.setattr(drafts, "shipped_plans", lambda: {"mine": path})
    draft = Draft.open(path)
    assert not draft.path
    with pytest.raises(BrainlessError, match="shipped plan"):
        draft.save(path.parent / ".." / "plans" / "mine.toml")


def test_a_failed_save_leaves_the_old_file_and_no_litter(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    draft = Draft.open(path)
    draft.text = "blocks = 2\n"
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BrainlessError, match="No space left"):
        draft.save(path)
    assert (path.read_text(), list(path.parent.iterdir()), draft.unsaved) == ("blocks = 1\n", [path], True)


def test_what_is_not_a_plan_file_is_refused(path):
    os.mkfifo(pipe := path.with_name("pipe"))
    path.write_text("#" * 300_000)
    for name, why in ((pipe, "not a plain file"), (path, "longer than"), ("~no-such-user/x", "not a usable path")):
        with pytest.raises(BrainlessError, match=why):
            Draft.open(name)


def test_two_consoles_keep_their_drafts_apart():
    first, second = Autosave(), Autosave()
    first.keep(Draft("one", "", "same.toml"))
    second.keep(Draft("two", "", "same.toml"))
    assert left_behind() == []
    with pytest.raises(BrainlessError, match="another console"):
        Autosave(first.path).discard()
    first.release()
    second.keep(Draft("two", "two", "same.toml"))
    (first.path.parent / "damaged.json").write_text("{")
    assert [left.draft.text for left in left_behind()] == ["one"]


def test_a_draft_survives_a_kill_and_still_knows_its_file(path):
    script = f"""
import os
from brainless_engine.plan.editor.autosave import Autosave, Draft
draft, place = Draft.open({str(path)!r}), Autosave()
draft.text = "not [toml"
place.keep(draft)
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    path.write_text("blocks = 2\n")
    (left,) = left_behind()
    draft = Autosave(left.path).recover()
    assert draft.text == "not [toml"
    with pytest.raises(Conflict):
        draft.save(draft.path)
