"""The two models and the tasks in plain NumPy, one trial at a time, from their published definitions.

It shares no code with the engine. A task is a generator: it yields the receptors of each neural frame of a world
step, is sent the effectors summed over those frames, and returns (score, world steps).
A model is one too: it yields its state, and is sent a frame's receptors what may adapt, and which nodes are whole.
"""

import hashlib
import itertools
import json
import math
from collections import namedtuple

import numpy as np
from scipy.special import ndtri

from tests.engine.systems import reference_probes

RECEPTORS = {"tracking": 62, "pong": 46, "cartpole": 8, "wall": 2, **reference_probes.RECEPTORS}
VERBS = ("freeze_weights", "freeze_plasticity", "blind", "shuffle")
State = namedtuple("State", "spikes weights targets outputs membrane")
BEARINGS = np.array([eye + sensor for eye in (30.0, -30.0) for sensor in range(-60, 61, 4)])


def stream(root, partition, name, *keys):
    typed = [[type(key).__name__, key] for key in keys]
    text = json.dumps(["philox-host-v1", root, partition, name, typed], separators=(",", ":"))
    return np.random.Generator(np.random.Philox(int(hashlib.sha256(text.encode()).digest()[::-1].hex(), 16)))


def wrap(angle, half=180.0):
    return (angle + half) % (2 * half) - half


def tracking_sensors(heading, stimulus, bearings=BEARINGS):
    away = wrap(math.degrees(heading) + bearings - math.degrees(stimulus))
    return np.where(abs(away) <= 4, 1.0, np.exp(-(away**2) / 10))


def tracking(rng, s):
    drawn = s["randomize_start"]
    heading = s["theta0"][0] if s["theta0"] else 2 * math.pi * rng.random() if drawn else math.pi / 2
    stimulus = s["phi0"][0] if s["phi0"] else 2 * math.pi * rng.random() if drawn else 0
    direction = s["direction0"] or (2 * rng.integers(2) - 1 if drawn else 1)
    bearings = np.add.outer([s["eye_offset_deg"], -s["eye_offset_deg"]], s["sensor_offsets_deg"]).ravel()
    cosines = []
    for tick in range(1, s["ticks"] + 1):
        e1, e2 = yield [tracking_sensors(heading, stimulus, bearings) * s["sensory_gain"]]
        heading = wrap(heading + math.radians(s["turn_rate"] * (e1 - e2)), math.pi)
        stimulus = wrap(stimulus + direction * math.radians(s["stimulus_speed"]), math.pi)
        direction *= -1 if tick % 720 == 0 else 1
        cosines.append(math.cos(heading - stimulus))
    return np.mean(cosines[s["warmup"] :]), s["ticks"]


def pong_sensors(x, y, paddle):
    bearing = math.degrees(math.atan2(y - paddle, x - 100))
    return 1.0 * ((abs(bearing) <= 90) & (abs(wrap(bearing - np.arange(-90, 91, 4))) <= 2))


def pong(rng, s):
    serves = ((995, 1 + 498 * u, -5, 5 if side >= 0.5 else -5, False) for u, side in rng.random((s["ticks"] + 1, 2)))
    (x, y, vx, vy, past), paddle, events = next(serves), 250, []
    for tick in range(s["ticks"]):
        e1, e2 = yield [pong_sensors(x, y, paddle) * s["sensory_gain"]]
        paddle = min(max(paddle + 100 * (e1 - e2), 50), 450)
        x, y = x + vx, y + vy
        if not 5 < y < 495:
            y, vy = (5, 5) if y <= 5 else (495, -5)
        if x >= 995:
            x, vx, past = 995, -5, False
        if vx < 0 and not past and x <= 115:
            past = abs(y - paddle) > 65
            if not past:
                x, vx = 115, 5
                events.append((tick, 1))
        if x < 0:
            events.append((tick, 0))
            x, y, vx, vy, past = next(serves)
    return np.mean([hit for tick, hit in events if tick >= s["warmup"]] or [0]), s["ticks"]


def cartpole(rng, s):
    state = np.array([a if a == b else rng.uniform(a, b) for a, b in np.reshape(s["initial_ranges"], (4, 2))])
    for step in range(1, s["ticks"] + 1):
        frames = np.zeros((24, 8))
        for k, (value, reach) in enumerate(zip(state, (2.4, 2, 0.2095, 2), strict=True)):
            frames[: 3 * min(8, math.ceil(8 * abs(value) / reach)) : 3, 2 * k if value <= 0 else 2 * k + 1] = 1
        e1, e2 = yield frames
        _, velocity, angle, spin = state
        sin, cos = math.sin(angle), math.cos(angle)
        t = ((10 if e2 > e1 else -10) + 0.05 * spin**2 * sin) / 1.1
        turning = (9.8 * sin - t * cos) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
        state = state + 0.02 * np.array([velocity, t - 0.05 * turning * cos / 1.1, spin, turning])
        if abs(state[0]) > 2.4 or abs(state[2]) > 0.2095:
            return step, step
    return s["ticks"], s["ticks"]


def wall(rng, s):
    place, heading, collisions, moved = np.array([7.5, 7.5]), math.pi / 2, 0, 0.0
    for _ in range(s["ticks"]):
        rays = [np.array([math.cos(ray), math.sin(ray)]) for ray in (heading + math.pi / 4, heading - math.pi / 4)]
        reach = np.array([min((15 * (ray > 0) - (place + 0.5 * ray)) / ray) for ray in rays])
        e1, e2 = yield [np.clip(1 - reach / (15 * math.sqrt(2)), 1e-6, 1)]
        wanted = place + (e1 + e2) / 2 * np.array([math.cos(heading), math.sin(heading)])
        moved += math.dist(place, place := wanted.clip(0.5, 14.5))
        heading = wrap(heading + (e2 - e1), math.pi)
        if (place != wanted).any():
            collisions += 1
            heading = wrap(heading + math.pi / 4 * (1 if rng.random() >= 0.5 else -1), math.pi)
    return (1 - collisions / s["ticks"]) * min(1, moved / (0.1 * s["ticks"])), s["ticks"]


WORLDS = {"tracking": tracking, "pong": pong, "cartpole": cartpole, "wall": wall, **reference_probes.WORLDS}


def wire(rng, s, receptors):
    n, p = s["nodes"], s["link_probability"]
    sign = 1 - 2 * (rng.random(n) < s["inhibitory_share"]) if s["dale"] else np.ones(n)
    mask = (rng.random((n, n)) < p) & ~np.eye(n, dtype=bool)
    chances = s["input_probabilities"] or [p] * receptors
    inputs, outputs = (
        u < ps if s["ports"] == "bernoulli" else u.argsort(axis=0).argsort(axis=0) < [max(1, round(p * n)) for p in ps]
        for u, ps in ((rng.random((n, receptors)), chances), (rng.random((n, 2)), [p, p]))
    )
    if s["repair_masks"]:
        possible = [receptor for receptor in range(receptors) if chances[receptor] > 0]
        for node in range(n):
            if possible and not (s["dale"] or mask[node].any() or inputs[node].any()):
                inputs[node, rng.choice(possible)] = True
        for effector in range(2):
            if not outputs[:, effector].any():
                outputs[rng.integers(n), effector] = True
    if s["dale"]:
        weights = np.maximum(0, 1 + 0.2 * rng.standard_normal((n, n)))
    elif s["weight_init"] == "excitatory":
        weights = s["input_weight"] + 0.1 * rng.standard_normal((n, n))
    elif s["weight_init"] == "legacy_normal":
        weights = s["weight_sd"] * rng.standard_normal((n, n))
    else:
        u, z1, z2 = rng.random((n, n)), rng.standard_normal((n, n)), rng.standard_normal((n, n))
        weights = np.where(u < 0.25, -1 + 0.1 * z1, 0.2 * z2)
    return mask, weights * mask * s["scale"], inputs * s["input_weight"], outputs, sign


def ordered(matrix, vector):
    """The product, summed in ascending source order."""
    return (matrix * vector).cumsum(axis=1)[:, -1] if matrix.shape[1] else np.zeros(len(matrix))


def delay_line(delays):
    """A function from each frame's spikes in turn to those that reach each [destination, source] next."""
    history = [np.zeros(len(delays))] * (delays.max() + 1)

    def arriving(spikes):
        history[:] = spikes, *history[:-1]
        return np.array(history)[delays, np.arange(len(delays))] if delays.any() else spikes

    return arriving


def falandays(rng, s, receptors, noise, delays=0):
    arriving = delay_line(np.zeros((s["nodes"], s["nodes"]), int) + delays)
    mask, weights, inputs, outputs, sign = wire(rng, s, receptors)
    v, spikes, target = np.zeros(s["nodes"]), np.zeros(s["nodes"]), np.full(s["nodes"], s["target_floor"])
    while True:
        sensed, adapt_weights, adapt_targets, whole = yield State(spikes, (weights * sign)[mask], target, outputs, v)
        previous = arriving(spikes)
        a = v * (1 - s["leak"]) + ordered(inputs, sensed) + ordered(weights, sign * previous)
        if s["membrane_noise"] or s["noise_gain"]:
            sd = s["membrane_noise"] + s["noise_gain"] * np.maximum(0, s["threshold"] * target - a)
            a = a + noise.standard_normal(len(a)) * sd
        a = np.maximum(a, 0) if s["rectify"] else a
        spikes = 1.0 * (a >= s["threshold"] * target)
        v = a - s["threshold"] * target * spikes
        spikes, error = spikes * whole, v - target
        if adapt_weights:
            active = mask * previous
            weights = weights - sign * active * (error / np.maximum(1, active.sum(axis=1)) * s["weight_rate"])[:, None]
            weights = np.maximum(weights, 0) if s["dale"] else weights
        if adapt_targets:
            target = np.maximum(s["target_floor"], target + error * s["target_rate"])


def sorn(rng, s, receptors, noise, delays):
    e = min(max(round(s["nodes"] / (1 + s["inhibitory_ratio"])), 1), s["nodes"])
    i, masks = s["nodes"] - e, {}
    for name, shape in {"ee": (e, e), "ei": (e, i), "ie": (i, e)}.items():
        masks[name] = mask = rng.random(shape) < s[f"{name}_probability"]
        for row in range(len(mask)):
            if name == "ee":
                mask[row, row] = False
            others = [column for column in range(shape[1]) if name != "ee" or column != row]
            if others and not mask[row].any():
                mask[row, rng.choice(others)] = True
    for name, count in {"input": receptors, "output": 2}.items():
        links = min(max(round(s[f"{name}_share"] * e), 1), e)
        masks[name] = np.array([np.isin(np.arange(e), rng.permutation(e)[:links]) for _ in range(count)]).T
    w = {}
    for name in ("ee", "ei", "ie", "input"):
        w[name] = np.zeros(masks[name].shape)
        w[name][masks[name]] = rng.random(masks[name].sum())
        for row in w[name]:
            if row.any():
                row *= s.get(f"{name}_sum", 1) / row.sum()
    t_e, t_i = s["threshold_range"] * rng.random(e), s["inhibitory_range"] * rng.random(i)
    ee, alive, x, y = w["ee"] * (s["scale"] * s["initial_scale"]), masks["ee"], np.zeros(e), np.zeros(i)
    outputs, drive = np.vstack([masks["output"], np.zeros((i, 2))]), np.zeros(e + i)
    arriving, coming = delay_line(delays[:e, :e]), x
    while True:
        sensed, adapt_weights, adapt_targets, whole = yield State(np.r_[x, y], ee[masks["ee"]], t_e, outputs, drive)
        old, came = x, coming
        drive = np.r_[ordered(ee, came) - ordered(w["ei"], y) + ordered(w["input"], sensed), ordered(w["ie"], old)]
        fired = 1.0 * (drive - np.r_[t_e, t_i] >= 0)
        x, y = np.split(fired * whole, [e])
        coming = arriving(x)
        if adapt_weights:
            ee = ee + s["stdp_rate"] * (x[:, None] * came - old[:, None] * coming)
            alive = alive & (ee > 0)
            ee = np.where(alive, ee, 0)
            ee = ee * (s["scale"] / np.where(alive.any(axis=1), ordered(ee, 1), 1))[:, None]
        if adapt_targets:
            t_e = t_e + s["threshold_rate"] * (fired[:e] - s["firing_goal"])


def split_mix_normals(seed):
    """SplitMix64, one draw after another, each turned into the middle of one of the normal's 65,536 slices."""
    while True:
        seed = z = (seed + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield float(np.float32(ndtri((((z ^ z >> 31) >> 48) + 0.5) / 65536)))


def spared(rng, size, share):
    """False for the items that a lesion or a loss of sensors takes."""
    return ~np.isin(np.arange(size), rng.permutation(size)[: max(share > 0, round(share * size))])


def in_force(s, verb, tick):
    return 0 < s.get(f"{verb}_at", 0) <= tick < (s.get(f"{verb}_until") or math.inf)


def trial(task, s, root, partition, block, number, course=None, inputs=None):
    """(score, world steps) of one trial with the settings `s`. The score is NaN if the state was ever not finite.

    A list given as `course` gains the network's state at the start and after each frame, and one given as
    `inputs` what the network is fed in each frame.
    """
    kind, course = "sorn" if "stdp_rate" in s else "falandays", [] if course is None else course
    scope = [block, number][: ("evaluation", "block", "trial").index(s["construction_scope"])]
    count = 2 * len(s["sensor_offsets_deg"]) if task == "tracking" else RECEPTORS[task]
    keys = (s["construction_key"], kind, s["nodes"], count, 2, *scope)
    noise, shuffle = (
        stream(root, partition, name, s["mechanism_key"], kind, block, number) for name in ("drive", "input-shuffle")
    )
    delays = np.full((s["nodes"], s["nodes"]), s.get("conduction_delay", 0))
    if s.get("distance_delay"):
        places = stream(root, partition, "construction", *keys, "positions").random((s["nodes"], 2))
        delays += np.rint(s["distance_delay"] * np.linalg.norm(places[:, None] - places, axis=2)).astype(int)
    network = globals()[kind](stream(root, partition, "construction", *keys), s, count, noise, delays)
    name = "cartpole_plank_easy" if task == "cartpole" else task
    world = WORLDS[task](stream(root, partition, "world", s["pairing_key"], name, block, number), s)
    order = shuffle.permutation(count)
    lesion, loss, hiss = (
        stream(root, partition, each, s["mechanism_key"], name, block, number)
        for each in ("lesion", "sensor-loss", "sensor-noise")
    )
    whole, kept = (
        spared(lesion, s["nodes"], s.get("lesion_share", 0)),
        spared(loss, count, s.get("sensor_loss_share", 0)),
    )
    normals = split_mix_normals(int(hiss.bit_generator.random_raw()))
    course.append(state := next(network))
    sizes, effectors = np.maximum(1, state.outputs.sum(axis=0)), None
    for tick in itertools.count(1):
        try:
            frames = world.send(effectors)
        except StopIteration as end:
            return end.value
        weights, plasticity, blind, shuffle = (in_force(s, verb, tick) for verb in VERBS)
        effectors = np.zeros(2)
        for receptors in frames:
            sensed = receptors[order] if shuffle else receptors
            if s.get("sensor_noise"):
                sensed = sensed + np.fromiter(normals, float, count) * s["sensor_noise"] * in_force(
                    s, "sensor_noise", tick
                )
            sensed = sensed * (kept if in_force(s, "sensor_loss", tick) else 1) * (not blind) * s["input_gain"]
            if inputs is not None:
                inputs.append(sensed)
            adapting = s["adapt_weights"] and not (weights or plasticity), s["adapt_targets"] and not plasticity
            course.append(state := network.send((sensed, *adapting, whole if in_force(s, "lesion", tick) else 1)))
            effectors = effectors + state.spikes @ state.outputs / sizes
        effectors = effectors[::-1] if in_force(s, "swap", tick) else effectors
        if not all(np.isfinite(part).all() for part in state):
            return math.nan, None
