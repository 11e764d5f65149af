"""Reads a wiring from GraphML, a CSV edge list or an .npz. The same network gives the same graph from all three."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.closed_loop.model import NODES
from brainless_engine.systems.closed_loop.wirings import graphml
from brainless_engine.systems.closed_loop.wirings.graph import BY_NODE, BY_SYNAPSE, Graph, Stored, pack
from brainless_engine.systems.preparations import Preparation
from brainless_engine.systems.user_files import MEGABYTE, UserFile, reading

KIND = "wiring"
SAVED = "network_"  # begins the names of a graph's arrays in a saved replay
MOST_SYNAPSES = 3_000_000
MOST_TEXT, MOST_ARRAYS = 30 * MEGABYTE, 500 * MEGABYTE
LONGEST_NAME = 200
_ENDS = ("source", "target")
_SYNONYMS = {
    **dict.fromkeys(("from", "pre", "presynaptic"), "source"),
    **dict.fromkeys(("to", "post", "postsynaptic", "destination"), "target"),
    "weights": "weight",
}
Parsed = tuple[dict[str, NDArray[Any]], list[str]]  # arrays by the names of `Graph`'s fields, and what was left unread


def preparation(path: str) -> Preparation:
    """Declare the preparation that reads a wiring into the record."""
    return Preparation(KIND, {"wiring": path}, ".npz", local=True)


def prepare(path: str) -> bytes:
    """Read and check a file, and return what the record keeps of it."""
    if (ending := PurePath(path).suffix.lower()) not in _PARSERS:
        raise BrainlessError(f"wiring: {path} cannot be used: its name must end in {', '.join(_PARSERS)}")
    with reading("wiring", path, MOST_ARRAYS if ending == ".npz" else MOST_TEXT) as file:
        return _prepared(file, ending)


@lru_cache(maxsize=4)  # the editor asks after every change to a plan
def _prepared(file: UserFile, ending: str) -> bytes:
    """Parse and check a wiring file, merge its repeated synapses, and return the bytes that a record stores."""
    arrays, unread = _PARSERS[ending](file)
    graph = _merged(_in_order(_checked(arrays)))
    notes = [f"not read: {', '.join(name[:40] for name in unread[:10])}"] if unread else []
    if repeats := len(arrays["source"]) - len(graph.source):
        notes.append(
            f"repeated synapses merged{', with their weights summed' if 'weight' in arrays else ''}: {repeats:,}"
        )
    about = {"name": file.name, "checksum": file.checksum, "model": str(arrays.get("model", "")), "notes": notes}
    return pack(Stored(graph, about))


def _csv(file: UserFile) -> Parsed:
    table = file.table(_ENDS, _SYNONYMS)
    weights = {name: table.numbers(name) for name in BY_SYNAPSE if name in table.columns}
    return _numbered(*map(table.texts, _ENDS)) | weights, _unread(table.columns, "column")


def _graphml(file: UserFile) -> Parsed:
    arrays, edges = graphml.parse(file.data)
    weights = {name: graphml.numbers(edges[name], "edge", name) for name in BY_SYNAPSE if name in edges}
    return arrays | weights, _unread(edges, "edge attribute")


def _npz(file: UserFile) -> Parsed:
    """Read a saved wiring, a list of synapses or a matrix. Return its arrays, and the names of those not read."""
    arrays = file.arrays()
    if f"{SAVED}source" in arrays:
        return {name.removeprefix(SAVED): each for name, each in arrays.items() if name.startswith(SAVED)}, []
    if all(end in arrays for end in _ENDS):
        if "weights" in arrays:
            arrays["weight"] = arrays.pop("weights")
        if arrays["source"].dtype.kind in "SU" and "names" not in arrays:
            if any(name in arrays for name in BY_NODE):
                raise ValueError("with arrays for its nodes, source and target must be the nodes' numbers")
            arrays |= _numbered(*(arrays[end].astype(str).ravel().tolist() for end in _ENDS))
    elif "adjacency" in arrays and "weights" not in arrays:
        arrays |= _edges(arrays.pop("adjacency").T, None)
    elif "weights" in arrays or "mask" in arrays:
        arrays |= _edges(arrays.pop("weights", None), arrays.pop("mask", None))
    else:
        raise ValueError(
            "it needs the arrays source and target, or a matrix: weights as [destination, source], or adjacency as"
            f" [source, destination]. It has {', '.join(list(arrays)[:10]) or 'none'}"
        )
    return arrays, [name for name in arrays if name not in (*Graph._fields, "nodes")]


_PARSERS = {".graphml": _graphml, ".csv": _csv, ".tsv": _csv, ".npz": _npz}


def _unread(columns: Mapping[str, list[Any]], kind: str) -> list[str]:
    """Name the columns that are not read. If none is the weight and one could be, it must not be dropped unnoticed."""
    others = [name for name in columns if name not in (*_ENDS, *BY_SYNAPSE, "id")]
    for name in () if "weight" in columns else others:
        if re.fullmatch(r"[-+−]?[\d.,]+([eE][-+]?\d+)?", str(columns[name][0])):
            raise ValueError(
                f"its {kind} {name[:40]!r} has numbers, and none is called weight. Rename it if it is the weight, or"
                " else remove it"
            )
    return others


def _numbered(sources: list[str], targets: list[str]) -> dict[str, NDArray[Any]]:
    """Number the nodes that these synapses name."""
    names = {name: _tidy(name) for name in {*sources, *targets}}
    places = {name: place for place, name in enumerate(_within_limits(sorted({*names.values()})))}
    # An edge list does not declare its nodes, so a slip in a name would make a new one unnoticed.
    spellings: dict[str, str] = {}
    for name in places:
        if (other := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
            raise ValueError(f"it names both {other!r} and {name!r}. Spell one node alike, or tell two further apart")
    numbers = {name: places[tidy] for name, tidy in names.items()}
    source, target = (np.array([numbers[name] for name in end], np.intp) for end in (sources, targets))
    return {"names": np.array(list(places)), "source": source, "target": target}


def _tidy(name: str) -> str:
    """Give a name one Unicode form, without its spaces or the decimals that a program may add to a whole number."""
    return re.sub(r"^(\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", name).strip())


def _within_limits(names: list[str]) -> list[str]:
    """Return the nodes' names, or raise a ValueError if they are too many or one is too long."""
    _check_count(len(names))
    if max(map(len, names)) > LONGEST_NAME:
        raise ValueError(f"a node's name may have {LONGEST_NAME} characters at most")
    if unprintable := [name for name in names if not name.isprintable()]:
        raise ValueError(f"the name {unprintable[0]!r} has a character that cannot be printed")
    return names


def _check_count(nodes: int) -> None:
    if not 0 < nodes <= NODES.high:
        raise ValueError(f"it has {nodes:,} nodes, and the limit is {NODES.high:,}" if nodes else "it has no nodes")


def _edges(weights: NDArray[Any] | None, mask: NDArray[Any] | None) -> dict[str, NDArray[Any]]:
    """List the synapses of [destination, source] matrices. Weights that are all 0 or 1 only say where synapses are."""
    given = [each for each in (mask, weights) if each is not None]
    for each in given:
        if each.shape != given[0].shape[:1] * 2 or each.ndim != 2 or each.dtype.kind not in "biuf":
            raise ValueError(
                f"its matrices must be square, numeric and of one size, and one has the shape {each.shape}"
            )
    _check_count(len(given[0]))
    target, source = np.nonzero(given[0])
    arrays = {"source": source, "target": target, "nodes": np.array(len(given[0]))}
    if weights is not None and np.count_nonzero(weights[target, source]) < np.count_nonzero(weights):
        raise ValueError("it has weights outside its mask")
    if weights is not None and (mask is not None or (weights[target, source] != 1).any()):
        arrays["weight"] = weights[target, source]
    return arrays


def _checked(arrays: Mapping[str, NDArray[Any]]) -> Graph:
    """Check the shapes and values of a file's arrays, and return them as a graph."""
    count = arrays["source"].size
    if count > MOST_SYNAPSES:
        raise ValueError(f"it has {count:,} synapses, and the limit is {MOST_SYNAPSES:,}")
    source, target = (_finite(arrays, end, count, 1) for end in _ENDS)
    if "names" in arrays:
        _check_count(arrays["names"].size)
        names = _within_limits([_tidy(name) for name in arrays["names"].astype(str).ravel().tolist()])
    else:
        sizes = (len(arrays[name]) for name in BY_NODE if name in arrays and arrays[name].ndim)
        nodes = int(arrays["nodes"].max()) if "nodes" in arrays else next(sizes, 0)
        _check_count(nodes := nodes or int(max(source.max(initial=-1), target.max(initial=-1))) + 1)
        names = list(map(str, range(nodes)))
    for name, uses in Counter(names).most_common(1):
        if uses > 1:
            raise ValueError(f"it has {uses} nodes named {name[:40]!r}")
    if not np.isin([source, target], np.arange(len(names))).all():
        raise ValueError(f"source and target must be the numbers of nodes, from 0 to {len(names) - 1}")
    fields: dict[str, Any] = {name: _finite(arrays, name, count, 1) for name in BY_SYNAPSE if name in arrays}
    for name in BY_NODE:
        if name in arrays:
            fields[name] = _finite(arrays, name, len(names), 2 if name in ("positions", "inputs", "outputs") else 1)
    for name in {"inhibitory", "outputs"} & fields.keys():
        if not np.isin(fields[name], (0, 1)).all():
            raise ValueError(f"each value of {name} must be 0 or 1")
        fields[name] = fields[name] != 0
    graph = Graph(np.array(names), source.astype(np.intp), target.astype(np.intp), **fields)
    if graph.inhibitory is not None and graph.weight is not None:
        unmarked = graph.source[(graph.weight < 0) & ~graph.inhibitory[graph.source]]
        if unmarked.size:
            node = unmarked[0]
            raise ValueError(f"node {names[node]} has a negative weight, and is not among those marked inhibitory")
    return graph


def _finite(arrays: Mapping[str, NDArray[Any]], name: str, length: int, dimensions: int) -> NDArray[np.float64]:
    """Return one of a file's arrays, which must be finite numbers with that many rows and dimensions."""
    array = arrays[name]
    if array.ndim != dimensions or len(array) != length:
        wanted = f"({length},{' any' if dimensions == 2 else ''})"
        raise ValueError(f"{name} has the shape {array.shape}, and should have {wanted}")
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError(f"each value of {name} must be a finite number")
    return array.astype(np.float64)


def _in_order(graph: Graph) -> Graph:
    """Sort the nodes by name, with 2 before 10, so that the order of a file's lines changes no trial."""
    keys = [(re.sub(r"\d+", lambda digits: digits[0].zfill(LONGEST_NAME), name), name) for name in graph.names.tolist()]
    return graph.reordered(np.array(sorted(range(len(keys)), key=keys.__getitem__)))


def _merged(graph: Graph) -> Graph:
    """Sort the synapses, and make one of all those that join the same two nodes, with the sum of their weights."""
    weights = {name: each for name, each in graph.arrays.items() if name in BY_SYNAPSE}
    pairs = graph.target * len(graph.names) + graph.source
    order = np.lexsort([*weights.values(), pairs])  # a sum's last digit depends on its order
    unique, firsts = np.unique(pairs[order], return_index=True)
    target, source = np.divmod(unique, len(graph.names))
    sums: dict[str, Any] = {name: np.add.reduceat(each[order], firsts) for name, each in weights.items()}
    return graph._replace(source=source, target=target, **sums)
