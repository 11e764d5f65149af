"""The files of the tutorial, as its page has them, and their installation as a package."""

import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

PAGE = (Path(__file__).parents[3] / "docs" / "plugins.md").read_text()
TASK, PLAN, PROJECT, MODEL = re.findall(r"```(?:python|toml)\n(.*?)```", PAGE, re.DOTALL)
PICTURE = re.search(r"```py\n(.*?)```", PAGE, re.DOTALL)[1]


def install(folder, text=TASK, project=PROJECT):
    """With pip, into a folder for the path. The wheel is packed here, since a build backend would need the network."""
    settings = tomllib.loads(project)
    about, (module,) = settings["project"], settings["tool"]["setuptools"]["py-modules"]
    stem = f"{about['name'].replace('-', '_')}-{about['version']}"
    points = (
        f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in own.items())
        for group, own in about["entry-points"].items()
    )
    with zipfile.ZipFile(wheel := folder / f"{stem}-py3-none-any.whl", "w") as packed:
        packed.writestr(f"{module}.py", text)
        for name, content in {
            "METADATA": f"Metadata-Version: 2.1\nName: {about['name']}\nVersion: {about['version']}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "".join(points),
            "RECORD": "",
        }.items():
            packed.writestr(f"{stem}.dist-info/{name}", content)
    options = ["--no-index", "--disable-pip-version-check", "--target", folder / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, wheel], check=True, capture_output=True)
    return folder / "site"
