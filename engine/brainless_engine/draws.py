"""A fingerprint of NumPy's random draws, which NumPy does not promise to keep the same from one version to the next.

Trials made with different draws are not paired, though their seeds are the same, so they must never share a record.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from operator import methodcaller
from typing import Any

import numpy as np

from brainless_engine.systems import seeds

Fingerprint = dict[str, str]  # for each method of the generator, a digest of what it draws
Sample = Callable[[np.random.Generator], Iterable[Any]]

_SEED = int.from_bytes(hashlib.sha256(b"draws").digest(), "little")  # as long as the seeds of trials
_SIZES = (2, 7, 300, 70_000)  # NumPy takes other paths for small and large ranges
_TAIL = 3.6  # normal draws beyond this go through a logarithm


def _normals(rng: np.random.Generator) -> list[Any]:
    """Draw normals for the fingerprint. Those in the tails are rounded, as their last digit depends on the machine."""
    drawn = rng.standard_normal(20_000)
    return [np.where(abs(drawn) < _TAIL, drawn, drawn.astype(np.float32)), rng.standard_normal()]


def _shuffled(rng: np.random.Generator) -> list[Any]:
    items, array = list(range(40)), np.arange(40.0)
    rng.shuffle(items)
    rng.shuffle(array)
    return [items, array]


# Each method that the built-in systems call, in the ways that they call it.
# What passes through the maths library is rounded, since its last digit may differ between like machines.
ENGINE: dict[str, Sample] = {
    "choice": lambda rng: [rng.choice(np.arange(size)) for size in _SIZES[:3] * 4],
    "geometric": lambda rng: [rng.geometric(chance, 200) for chance in (0.002, 0.1, 0.6)],
    "integers": lambda rng: [rng.integers(1, 1 + size, count) for size in _SIZES for count in (None, 100)],
    "permutation": lambda rng: [rng.permutation(7), rng.permutation(2000), rng.permutation(np.arange(40.0))],
    "permuted": lambda rng: [rng.permuted(np.tile(np.arange(size), (3, 1)), axis=1) for size in (64, 40)],
    "random": lambda rng: [rng.random(), rng.random((20, 20))],
    "shuffle": _shuffled,
    "standard_normal": _normals,
    "uniform": lambda rng: [rng.uniform(-1, 3), rng.uniform(-1, 3, 100)],  # a power of two wide, so nothing is rounded
}
# The generator's other distributions, which a plug-in may call, with arguments for each.
_OTHERS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("exponential", "gumbel", "laplace", "logistic", "lognormal", "normal", "rayleigh"), ()),
    **dict.fromkeys(("standard_cauchy", "standard_exponential"), ()),
    **dict.fromkeys(("gamma", "pareto", "poisson", "power", "standard_gamma", "weibull"), ([0.5, 3, 40] * 20,)),
    **dict.fromkeys(("chisquare", "standard_t", "zipf"), (3,)),
    **dict.fromkeys(("beta", "f", "noncentral_chisquare", "vonmises", "wald"), (2, 3)),
    **dict.fromkeys(("binomial", "negative_binomial"), ([5, 50, 500] * 20, 0.3)),
    "dirichlet": ([0.5, 2, 3],),
    "hypergeometric": (30, 40, 20),
    "logseries": (0.5,),
    "multinomial": (20, [0.2, 0.3, 0.5]),
    "multivariate_hypergeometric": ([10, 20, 30], 15),
    "noncentral_f": (2, 3, 1),
    "triangular": (0, 1, 4),
}
METHODS = (*ENGINE, *_OTHERS)


def fingerprint(methods: Iterable[str] = METHODS) -> Fingerprint:
    """Return a digest of what this process's NumPy draws with each of these methods."""
    found = {}
    for method in methods:
        rng = seeds.generator(_SEED)
        if method in ENGINE:
            drawn = [*ENGINE[method](rng)]
        else:
            drawn = [np.float32(methodcaller(method, *_OTHERS[method], size=60)(rng))]
        drawn.append(rng.bit_generator.random_raw() >> 11)  # how far the stream has gone decides all later draws
        found[method] = hashlib.sha256(b"".join(np.asarray(each, "<f8").tobytes() for each in drawn)).hexdigest()[:16]
    return found


def used(plugins: Iterable[str]) -> list[str]:
    """Return the generator's methods that a run may call, given the source of its plug-ins."""
    named = {name for source in plugins for name in re.findall(r"\.\s*(\w+)", source)}
    return [*ENGINE, *(method for method in _OTHERS if method in named)]


def difference(expected: Mapping[str, str], methods: Iterable[str]) -> str:
    """Say how this process's draws differ from a fingerprint, in those methods. It is empty if they do not."""
    own = fingerprint(method for method in methods if method in expected)
    changed = [method for method in own if own[method] != expected[method]]
    return f"NumPy {np.__version__} gives other random draws ({', '.join(changed)})" if changed else ""
