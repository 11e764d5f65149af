"""Writes random models, mostly within what can be translated for all lanes."""

HEADER = """
import math
import numpy as np
from brainless_engine.plugins import Model, Parameter

HALF, TWO = 0.5, 2

def soft(x):
    return x / (1 + abs(1.0 * x))

def start(net):
    net.targets[:] = np.linspace(0, 1, len(net.targets))
    net.trace[:] = net.weights - net.rate
"""
FOOTER = """
M = Model(
    name="drawn", help="x", parameters=[Parameter("rate", 0.25, "x", -9, 9)], state=["v"], synapse_state=["trace"],
    start=start, step=step, adapt_weights=adapt_weights,
)
"""


class Program:
    """`maths` adds the library's functions, which only compiled code gets to the bit."""

    def __init__(self, random, maths=False):
        self.random, self.pick, self.maths = random, random.choice, maths

    def model(self):
        clipped = "        spikes[node] = min(1.0, max(0, spikes[node]))\n"
        step = self.function("step(net, sensory, previous, spikes)", ["spikes[node]"], [], ["sensory[node]"])
        rule = self.function("adapt_weights(net, previous, spikes)", [], ["net.weights[synapse]"], [])
        return f"{HEADER}\n{step}    for node in range(len(spikes)):\n{clipped}\n{rule}{FOOTER}"

    def function(self, header, by_node, by_synapse, reals):
        self.by_synapse = [*by_synapse, "net.trace[synapse]"]
        self.wholes = ["node", "len(spikes)", "count", "fired"]
        reals = [*reals, "net.rate", "HALF", "-1.5", "x", "net.v[node]", "previous[node]", "net.targets[node]"]
        body = ["fired = previous[node] > HALF", *self.block(2, reals, [*by_node, "net.v[node]", "x"], True)]
        body.append(f"{self.pick([*by_node, 'net.v[node]'])} += soft(x + count + {self.real(1, reals)})")
        nodes = self.pick(["len(previous)", "0, spikes.size", "net.v.shape[0]"])
        lines = ["x: float = 0.5**2", "count = 0", f"for node in range({nodes}):", *indented(body)]
        return "\n".join([f"def {header}:", *indented(lines), ""])

    def block(self, depth, reals, targets, loops):
        return [line for _ in range(self.pick([1, 2, 3])) for line in self.statement(depth, reals, targets, loops)]

    def statement(self, depth, reals, targets, loops):
        def inner():
            return indented(self.block(depth - 1, reals, targets, loops))

        target, test = self.pick(targets), self.test(2, reals)
        match self.pick(["set", "add", "count", "swap", *(["if", "else", "for", "for", "repeat"] if depth else [])]):
            case "if":
                return [f"if {test}:", *inner()]
            case "else":
                return [f"if {test}:", *inner(), f"elif {self.test(1, reals)}:", *inner(), "else:", *inner()]
            case "for" if loops:
                reals = [*reals, "net.weights[synapse]", "net.trace[synapse]", "previous[source]", "net.v[source]"]
                body = ["source = net.sources[synapse]", *self.pick([[], [f"if {self.test(1, reals)}: continue"]])]
                body += self.block(depth - 1, [*reals, "(0.5 * source)"], [*targets, *2 * self.by_synapse], False)
                return ["for synapse in range(net.starts[node], net.starts[node + 1]):", *indented(body)]
            case "repeat":
                return [f"for turn_{depth} in range(TWO):", *inner(), f"    x += turn_{depth}"]
            case "count":
                return [self.pick([f"count += {self.truth(1, reals)}", "count += 1", "count = 0", "count = node"])]
            case "swap":
                return ["x, net.v[node] = net.v[node], x"]
            case "add":
                return [f"{target} {self.pick('+-*')}= soft({self.number(2, reals)})"]
        return [f"{target} = {(self.real if target == 'x' else self.number)(2, reals)}"]

    def real(self, depth, reals):
        if not depth:
            return self.pick(reals)
        a, b, test = self.real(depth - 1, reals), self.number(depth - 1, reals), self.test(depth - 1, reals)
        forms = [
            a,
            f"-{a}",
            f"abs({a})",
            f"float({self.pick([a, *self.wholes[:3]])})",
            f"{a} if {test} else 0.75",
            f"{a} / {b} if {b} else 2.0",
        ]
        forms += [f"{x} {sign} {y}" for sign in "+-*" for x, y in ((a, b), (b, a))]
        forms += [f"{self.pick(['min', 'max'])}({x}, {y})" for x, y in ((a, b), (b, a))]
        forms += [f"{b} / {self.pick([a, 3, 3, 'len(spikes)', 'len(spikes)'])}"]
        if self.maths:
            name = self.pick(["exp", "tanh", "sin", "cos", "sqrt", "log"])
            forms += [f"{self.pick(['math', 'np'])}.{name}({self.pick(['3', 'node', 'len(spikes)'])})"]
            forms += [f"soft({a}) ** 2", *(f"{library}.{name}(1.0 + soft({a}))" for library in ("math", "np"))]
        return f"({self.pick(forms)})"

    def number(self, depth, reals):
        if self.pick([True, True, False]):
            return self.real(depth, reals)
        truth, whole = self.truth(0, reals), self.pick(self.wholes)
        forms = ["1", "TWO", "-3", whole, truth, f"1 - {truth}", f"{whole} + {truth}", f"max({whole}, -1)"]
        return f"({self.pick([*forms, f'{truth} - {self.truth(0, reals)}', f'{whole} + -2', f'{truth} / 2'])})"

    def truth(self, depth, reals):
        a, b, c = (self.pick([*reals, *self.wholes, "0", "1"]) for _ in range(3))
        forms = [f"{a} {sign} {b}" for sign in ("<", "<=", "==", "!=", ">=", ">")] + [f"{a} < {b} <= {c}", f"not {a}"]
        if depth:
            forms += [f"{self.truth(0, reals)} {word} {self.truth(depth - 1, reals)}" for word in ("and", "or")]
        return f"({self.pick(forms)})"

    def test(self, depth, reals):
        a, b = self.pick(reals), self.pick(reals)
        return self.pick([a, f"{a} and 1 / {a} > {b}", f"not {a} or 1 / {a} < {b}", *3 * [self.truth(depth, reals)]])


def indented(lines):
    return [f"    {line}" for line in lines]
