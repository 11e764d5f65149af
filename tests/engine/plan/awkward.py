"""Plans at and beyond the limits. The tests check what each one gets, and tests/benchmarks/plans.py how soon."""

HEAD = 'name = "awkward"\n[models.falandays]\n[tasks.tracking]\n'


def lines(form, count):
    return "".join(form.format(n=n, next=(n + 1) % count) + "\n" for n in range(count))


def axis(name, points):
    return f"{name} = {{ from = 0, to = 1, points = {points} }}\n"


CONDITIONS = "[conditions]\n" + lines("c{n} = {{}}", 2000)
TASKS = 'name = "awkward"\n[models.falandays]\n[tasks]\n' + lines('t{n} = {{ kind = "pong" }}', 2000)
AXES = ("scale", "leak", "nodes", "threshold", "ticks", "warmup", "ports", "rectify", "turn_rate", "input_gain")
LONG = "a_label_that_is_about_as_long_as_any_may_be_"

# Name to (text, a part of the refusal; empty if the plan is valid).
PLANS = {
    "most cells and contrasts": (
        f"{HEAD}[sweep]\n{axis('scale', 10)}{CONDITIONS}[contrasts]\n" + lines('k{n} = "c{n} - c{next}"', 2000),
        "",
    ),
    "most terms": (
        f"{HEAD}{CONDITIONS}[contrasts]\n" + lines('k{n} = "' + "c1999+" * 16 + 'c{n}"', 2000),
        "",
    ),
    "most axis contrasts": (
        f"{HEAD}[sweep]\n{axis('scale', 2000)}{axis('leak', 10)}[contrasts]\n"
        + lines('k{n} = "scale[1] - scale[0]"', 2000),
        "",
    ),
    "most confined conditions": (TASKS + "[conditions]\n" + lines('c{n} = {{ task = "t{n}" }}', 2000), ""),
    "most tasks": (TASKS + "[conditions]\n" + lines("c{n} = {{}}", 10), ""),
    "terms that never meet": (
        TASKS
        + "[conditions]\n"
        + lines('c{n} = {{ task = "t{n}" }}', 2000)
        + "[contrasts]\n"
        + lines('k{n} = "c{n} - c{next}"', 2000),
        "never meet",
    ),
    "unknown labels": (
        f"{HEAD}[conditions]\n"
        + lines(LONG + "{n} = {{}}", 2000)
        + "[contrasts]\n"
        + lines('k{n} = "' + LONG + 'x{n}"', 2000),
        "is neither",
    ),
    "unknown tasks": (TASKS + "[conditions]\n" + lines('c{n} = {{ task = "u{n}" }}', 2000), "no such task"),
    "unknown keys": (HEAD + "".join(f"[conditions.c{n}]\n" + lines("k{n}=1", 2000) for n in range(15)), "unknown key"),
    "unknown kinds": (HEAD + "[tasks]\n" + lines(LONG + "{n} = {{}}", 1999), "unknown task"),
    "bad values": (HEAD + "[sweep]\n" + "".join(f"{name} = {list(range(-2000, 0))}\n" for name in AXES), "each value"),
    "many keys": (HEAD + lines("k{n}=1", 29000), "the limit is 2,000"),
    "many brackets": (HEAD + "[sweep]\nscale = [\n" + "[1],\n" * 50_000 + "]\n", "1 to 2,000 values"),
    "brackets in text": ('question = """\n' + "]\n" * 120_000 + '"""\n' + HEAD, "0 to 2000 characters"),
    "open quotes": (HEAD + "x = " + '"\\' * 120_000, "not valid TOML"),
    "open long quotes": (HEAD + "x = " + '\\"""\n' * 50_000, "not valid TOML"),
    "blank lines": (HEAD + "\n" * 250_000 + "x = 1", "unknown key"),
    "too long": (HEAD + "#" * 256_000, "limit of 256,000 characters"),
    "deep lists": (HEAD + "x = " + "[" * 120_000 + "]" * 120_000, "nested deeper"),
    "deep key": (HEAD + "a." * 120_000 + "a = 1", "nested deeper"),
    "deep key in a table": (HEAD + "x = { " + "a." * 120_000 + "a = 1 }", "nested deeper"),
    "deep heading": (HEAD + "[" + '"a" . ' * 40_000 + "a]", "nested deeper"),
    "long number": (HEAD + "ticks = " + "9" * 250_000, "too many digits"),
    "long hexadecimal": (HEAD + "kind = 0x" + "f" * 250_000, "too many digits"),
    "long list": (
        f"{HEAD}[tasks.delayed_cue]\ndelays = {list(range(30_000))}\n[sweep]\n{axis('scale', 2000)}{axis('leak', 5)}",
        "at most 256",
    ),
    "deep contrast": (HEAD + '[contrasts]\nk = "' + "~" * 490 + 'a"', "cannot use"),
    "deep level": (HEAD + '[contrasts]\nk = "model[' + "-" * 490 + '1]"', "has no value"),
    "long contrast": (HEAD + '[contrasts]\nk = "' + "a-" * 249 + 'a"\n[conditions.a]', ""),
    "too many cells": (f"{HEAD}[sweep]\n{axis('scale', 2000)}{axis('leak', 2000)}", "4,000,000 cells"),
    "too many trials": (f"blocks = 1000000\n{HEAD}[sweep]\n{axis('scale', 2000)}{axis('leak', 10)}", "trials; the"),
    "too many points": (f"{HEAD}[sweep]\n{axis('scale', 10**12)}", "from 2 to 2000"),
    "too many nodes": (HEAD + "nodes = 1000000000", "from 1 to 5000"),
    "too much memory": (
        'name = "x"\ntrials = 100000\n[models.falandays]\nnodes = 5000\n[tasks.pong]\nticks = 1000000\n',
        "a worker would need",
    ),
}
