"""Small BrainlessLab plans."""

import tomli_w


def target(id="a", task="delayed_cue", node="falandays", parameters=(), options=(), verbs=(), sizes=(), **own):
    parts = {"node": {"kind": node, "parameters": dict(parameters)}, "task": {"kind": task, "options": dict(options)}}
    interventions = [{"tick": tick, "verb": verb} for verb, tick in verbs]
    return {"id": id, **own, "interventions": interventions, "composition": {**dict(sizes), **parts}}


def lab(*targets, **top):
    head = {"format": "brainlesslab-plan", "format_version": 4, "id": "test"}
    return tomli_w.dumps(head | top | {"targets": list(targets or [target()])})
