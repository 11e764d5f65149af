"""Writes a replay's final network as GraphML. An edge points the way that the signal flows."""

from io import BytesIO

from brainless_engine.systems.base import Arrays


def graphml(arrays: Arrays) -> bytes:
    import networkx as nx

    graph = nx.from_numpy_array(arrays["weights"].T, create_using=nx.DiGraph)
    graph.graph["about"] = str(arrays["about"])
    columns = {name: arrays[name] for name in ("role", "gain")}
    if arrays["driven"].ndim == 1:
        columns["driven"] = arrays["driven"]
    else:
        columns |= {f"driven_{name}": own for name, own in zip(arrays["inputs"], arrays["driven"], strict=True)}
    for channel, name in enumerate(arrays["channels"]):
        columns[f"readout_{name}"] = arrays["readout"][channel]
        columns[f"readout_weight_{name}"] = arrays["readout_weights"][channel]
    for name, values in columns.items():
        plain = values.astype(int) if values.dtype == bool else values  # networkx's "True" is no XML boolean
        nx.set_node_attributes(graph, dict(enumerate(plain.tolist())), name)
    file = BytesIO()
    nx.write_graphml(graph, file, named_key_ids=True)
    return file.getvalue()
