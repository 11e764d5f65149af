from tests.console.app.driving import console
from tests.engine.plan.brainlesslab.writing import lab, target


async def test_a_brainlesslab_file_is_offered_and_opens_as_a_copy_or_lists_its_faults(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.toml").write_text(lab(numerics={"dtype": "float16"}))
    (tmp_path / "good.toml").write_text(lab(target("mine")))
    async with console(runs) as user:
        await user.press("2")
        await user.sees("Choose where to start")
        await user.press("end", "up", "up", "enter")
        await user.sees("cannot be opened", "numerics.dtype")
        await user.press("escape")
        await user.until(lambda: "cannot be opened" not in user.screen)
        await user.pilot.pause()
        await user.press("end", "up", "enter")
        await user.sees("import of good.toml", "mine", "Valid")
