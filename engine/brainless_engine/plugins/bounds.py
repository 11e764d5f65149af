"""Tells LLVM what always holds of a model's arrays, so that it can drop the checks of indices that cannot fail.

A check is left out only where these facts prove it needless. They hold because `one_trial.py` builds every `net`, and
an author can change neither the lengths of its arrays nor its `starts` and `sources`.
"""

from typing import Any

from numba.core import cgutils, ir, types
from numba.core.ir_utils import get_definition, guard


class Bounds:
    """The facts for one of an author's functions, while it is lowered. There are none unless it is given a `net`."""

    def __init__(self, lower: Any) -> None:
        self._lower, self._net = lower, next(filter(_is_net, lower.fndesc.argtypes), None)
        if self._net:
            net = lower.fnargs[lower.fndesc.argtypes.index(self._net)]
            parts = zip(self._net.fields, self._net, cgutils.unpack_tuple(lower.builder, net), strict=True)
            self._lengths = {name: self._length(kind, each) for name, kind, each in parts if _is_array(kind)}

    def _length(self, kind: Any, array: Any) -> Any:
        context, builder = self._lower.context, self._lower.builder
        return builder.extract_value(context.make_array(kind)(context, builder, array).shape, 0)

    def _assume(self, first: Any, relation: str, second: Any) -> None:
        self._lower.builder.assume(self._lower.builder.icmp_unsigned(relation, first, second))

    def of_arguments(self, outermost: bool) -> None:
        """State that each array has a value for every node, or for every synapse."""
        if not self._net:
            return
        lower, nodes, synapses = self._lower, self._lengths["targets"], self._lengths["weights"]
        for count in (nodes, synapses):
            self._assume(count, "<", count.type(2**31))
        others = dict.fromkeys(self._net.instance_class._by_synapse, synapses)
        others["starts"] = lower.builder.add(nodes, nodes.type(1))
        for name, length in self._lengths.items():
            self._assume(length, "==", others.get(name, nodes))
        for kind, value in zip(lower.fndesc.argtypes, lower.fnargs, strict=True):
            if outermost and _is_array(kind):
                self._assume(self._length(kind, value), "==", nodes)

    def of_item(self, array: Any, kind: Any, item: Any) -> None:
        """State the range of an item that has just been read, if the array is `net.starts` or `net.sources`."""
        lower = self._lower
        made = guard(get_definition, lower.func_ir, array)
        from_net = isinstance(made, ir.Expr) and made.op == "getattr" and lower.typeof(made.value.name) == self._net
        if from_net and isinstance(kind, types.Integer):
            item = lower.context.cast(lower.builder, item, kind, types.intp)
            if made.attr == "starts":
                self._assume(item, "<=", self._lengths["weights"])
            if made.attr == "sources":
                self._assume(item, "<", self._lengths["targets"])

    def of_turn(self, iterator: Any, turn: Any) -> None:
        """State that a rising `range` stays below its end. numba counts its turns instead, which hides that."""
        lower, builder, kind = self._lower, self._lower.builder, self._lower.typeof(iterator.name)
        if self._net and isinstance(kind, types.RangeIteratorType):
            state = lower.context.make_helper(builder, kind, lower.loadvar(iterator.name))
            zero = state.stop.type(0)
            # With an end far below 0, numba's count could overflow.
            rising = builder.and_(
                builder.icmp_signed(">", state.step, zero), builder.icmp_signed(">=", state.stop, zero)
            )
            with builder.if_then(builder.and_(turn.second, rising)):
                builder.assume(builder.icmp_signed("<", turn.first, state.stop))


def _is_net(kind: Any) -> bool:
    return hasattr(getattr(kind, "instance_class", None), "_by_synapse")


def _is_array(kind: Any) -> bool:
    return isinstance(kind, types.Array)
