"""Files of recordings, as a user would bring them."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from brainless_engine.systems.pdne.kinds import SETS
from tests.engine.systems.pdne.plainly import DEFAULTS, signals


def wilson_cowan():
    """The built-in target's three sets, as a table."""
    rows = []
    for name in SETS:
        for number, ((stimulus,), (e, i)) in enumerate(zip(*signals(DEFAULTS[name], DEFAULTS), strict=True)):
            columns = {"tick": range(len(e)), "stimulus": stimulus, "E": e, "I": i}
            rows.append(pd.DataFrame({"recording": f"{name} {number}", "set": name} | columns))
    return pd.concat(rows, ignore_index=True)


def cortex(count=12, ticks=80):
    """Three noisy rates above their baselines, driven by two inputs, in recordings of several lengths."""
    rng, rows = np.random.default_rng(0), []
    for number in range(count):
        time = np.arange(ticks - number % 3)
        light = rng.uniform(1, 3) * np.isin((time - 10) * 8 // ticks, [0, 2, 4][: 1 + number % 3])
        sound = rng.uniform(0, 2) * (time > rng.integers(10, ticks))
        pyr = lfilter([0, 0.2], [1, -0.8], np.tanh(light + sound / 2))
        pv, sst = lfilter([0, 0.4], [1, -0.6], pyr**2), lfilter([0, 0.1], [1, -0.9], pyr - sound / 4)
        rates = {"Pyr": 3 + 9 * pyr, "PV": 8 + 20 * pv, "SST": 5 + 6 * sst}
        noisy = {name: (rate + rng.normal(0, 0.1, len(time))).round(2) for name, rate in rates.items()}
        inputs = {"light": light.round(2), "sound": sound.round(2)}
        rows.append(pd.DataFrame({"recording": f"r{number}", "time": (time * 0.01).round(2)} | inputs | noisy))
    return pd.concat(rows, ignore_index=True)


def as_arrays(table):
    """The arrays of an .npz with the same content as a table."""
    groups = [rows for _, rows in table.groupby("recording", sort=False)]
    arrays = {name: np.array([rows[name].iloc[0] for rows in groups]) for name in ("recording", "set") if name in table}
    for name in table.columns.drop(list(arrays)):
        arrays[name] = pd.concat([rows[name].reset_index(drop=True) for rows in groups], axis=1).to_numpy(float).T
    return arrays


CORTEX = """
name = "cortex"
blocks = 3
[models.pdne]
steps = 4
[tasks.recordings]
data = "{path}"
inputs = ["light", "sound"]
channels = ["Pyr", "PV", "SST"]
excitatory = ["pyr_to_pv", "Pyr -> SST"]
inhibitory = ["pv_to_pyr"]
subtract_baseline = true
"""
