"""Makes the README's picture from a real run: python docs/screenshot.py [RUN]"""

import asyncio
import re
import sys
import tempfile
from pathlib import Path

from brainless_console.app.app import ConsoleApp
from brainless_engine import Run
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.lookup import find, runs_folder


async def picture(record):
    app = ConsoleApp(record.path.parent, Run(record))
    async with app.run_test(size=(160, 44)) as pilot:
        await pilot.pause()
        while not app.screen.live.answer or app.screen.live.answer.results.means.provisional or app.status.active:
            await pilot.pause(0.5)
        await pilot.pause(1)
        return re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)  # it would be fetched


with tempfile.TemporaryDirectory() as folder:
    if sys.argv[1:]:
        run = find(sys.argv[1], runs_folder())
    else:
        run = control.launch(PlanFile.open("weight-scale"), Path(folder))
    Path(__file__).with_suffix(".svg").write_text(asyncio.run(picture(run)), encoding="utf-8")
