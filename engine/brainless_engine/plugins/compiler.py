"""Compiles a plug-in's functions, with run-time checks that the engine's own kernels do without.

Such functions may allocate. Every index is checked, and whatever goes wrong, in compiling or in running, is a `Mistake`
at the author's own line. numba reports no line from machine code, so the checks are put in as each statement is lowered
to LLVM.
"""

import dis
import warnings
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

import numba
from llvmlite import ir as llvm
from numba.core import cgutils, errors, ir, types
from numba.core.callconv import CPUCallConv, PythonErrorModel
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.cpu import CPUContext
from numba.core.ir_utils import get_definition, guard
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.cpython.listobj import ListInstance
from numba.extending import is_jitted

from brainless_engine.errors import hint
from brainless_engine.kernels import compiler
from brainless_engine.plugins import explanations, unset
from brainless_engine.plugins.bounds import Bounds
from brainless_engine.plugins.roles import Role
from brainless_engine.plugins.source import MODULE, Mistake, Source, line_of

_SCOPE = "__scope__"  # the global under which each compiled function finds its `Scope`
_NUMBER = (types.Float, types.Integer, types.Boolean)


class Scope(NamedTuple):
    """What the checks need to know of the role that a function is being compiled for."""

    source: Source
    label: str  # the kind and the role, as in ring.sense
    role: Role
    line: int  # where it is defined

    @property
    def name(self) -> str:
        return self.label.partition(".")[2]


def compile_role(source: Source, name: str, role: Role, line: int) -> Any:
    """Compile a role's function, with its own compiled copies of the file's other functions for it to call."""
    compiler.enlist()
    function = _plain(role.function)
    space = dict(function.__globals__)
    space[_SCOPE] = Scope(source, name, role, line_of(function, line))

    def compiled(plain: Any, label: str) -> Any:
        copy = FunctionType(plain.__code__, space, label, plain.__defaults__, plain.__closure__)
        copy.__qualname__, copy.__kwdefaults__ = label, plain.__kwdefaults__
        # Each option is spelt out, since it would otherwise be inherited from the kernel that calls it.
        options = {"_nrt": True, "boundscheck": True, "error_model": "python", "forceinline": label == name}
        return numba.njit(copy, pipeline_class=_Pipeline, **options)

    for label, value in function.__globals__.items():
        if isinstance(plain := _plain(value), FunctionType) and plain.__module__ == source.module:
            space[label] = compiled(plain, f"{name}.{label}")
    return compiled(function, name)


def _plain(function: Any) -> Any:
    """Strip an author's own `@njit` from a function, since its options could change a number or drop a check."""
    return function.py_func if is_jitted(function) else function


def _in_words(kind: Any) -> str:
    """Describe a numba type for an author."""
    words = {types.NoneType: "nothing", types.Optional: "sometimes nothing", types.Array: "an array"}
    return words.get(type(kind), "a number" if isinstance(kind, _NUMBER) else str(kind))


class _Pipeline(CompilerBase):  # type: ignore[misc]
    """numba's usual compiler, with the checked lowering, and with its errors explained at the author's line."""

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [(_Lowering if each is NativeLowering else each, about) for each, about in manager.passes]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        scope = function.__globals__[_SCOPE]
        try:
            with warnings.catch_warnings(action="ignore", category=errors.NumbaWarning):
                return super().compile_extra(function)
        except Mistake:
            raise
        except Exception as error:
            fields = [name for kind in self.state.args for name in getattr(kind, "fields", ())]
            line = explanations.line_of_error(error) or line_of(function, scope.line)
            scope.source.refuse(line, explanations.explain(error, fields))


class _Context(CPUContext):  # type: ignore[misc]
    """numba's context for one function, whose exceptions leave through `_Exits`."""

    @property
    def call_conv(self) -> Any:
        return _Exits(self)


class _Exits(CPUCallConv):  # type: ignore[misc]
    """Turns each exception that leaves an author's statement into a mistake at its line."""

    def return_user_exc(self, builder: Any, exc: Any, exc_args: Any = None, *rest: Any, **named: Any) -> None:
        if builder is self.context.lower.builder:
            exc, exc_args = self._located(exc, exc_args or ())
        super().return_user_exc(builder, exc, exc_args)

    def return_dynamic_user_exc(self, builder: Any, exc: Any, exc_args: Any, nb_types: Any, **named: Any) -> None:
        if builder is self.context.lower.builder:
            exc, exc_args = self._located(exc, exc_args)
        super().return_dynamic_user_exc(builder, exc, exc_args, nb_types)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        if builder is self.context.lower.builder and not self.context.lower.calling_author:
            self.return_user_exc(builder, Mistake, ("this fails on the values, or the sizes of array, that it meets",))
        else:
            super().return_status_propagate(builder, status)

    def _located(self, exc: Any, values: tuple[Any, ...]) -> tuple[type, tuple[Any, ...]]:
        """Return the class and arguments of the `Mistake` that reports an exception at the present line."""
        lower = self.context.lower
        if exc is not Mistake:
            name = getattr(exc, "__name__", "Exception")
            values = (f"{name}:" + " {}" * len(values), *values) if values else (name,)
        return Mistake, (lower.scope.source.digest, lower.line, *values)


class _Lower(Lower):  # type: ignore[misc]
    """Lowers an author's function to LLVM, with a check ahead of each statement that could go wrong unnoticed."""

    def init(self) -> None:
        super().init()
        function = self.func_ir.func_id.func
        self.scope: Scope = function.__globals__[_SCOPE]
        self.outermost = function.__qualname__ == self.scope.label
        self.line, self.calling_author = line_of(function, self.scope.line), False
        self.context.__class__, self.context.lower = _Context, self  # the context is this function's own copy
        self.context.error_model = PythonErrorModel(self.call_conv)
        # From Python 3.12, a comprehension reads its variable, set or not, to put it back afterwards.
        saved = {each.argval for each in dis.get_instructions(function) if each.opname == "LOAD_FAST_AND_CLEAR"}
        self.doubtful = unset.doubtful_reads(self.blocks, {*function.__code__.co_varnames} - saved)
        self.is_set: dict[str, Any] = {}

    def pre_lower(self) -> None:
        super().pre_lower()
        for name in sorted(set().union(*self.doubtful.values())):
            self.is_set[name] = cgutils.alloca_once_value(self.builder, cgutils.false_bit)

    def extract_function_arguments(self) -> Any:
        self.fnargs = super().extract_function_arguments()
        if self.outermost:
            self.fnargs = list(map(self._borrowed, self.fndesc.argtypes, self.fnargs))
        self.bounds = Bounds(self)
        self.bounds.of_arguments(self.outermost)
        return self.fnargs

    def _borrowed(self, kind: Any, value: Any) -> Any:
        """Mark the loop's arrays as having no owner, so that LLVM drops their reference counts.

        This is safe because they outlive the call.
        """
        if isinstance(kind, types.BaseTuple):
            parts = map(self._borrowed, kind, cgutils.unpack_tuple(self.builder, value))
            return self.context.make_tuple(self.builder, kind, list(parts))
        if isinstance(kind, types.Array):
            array = self.context.make_array(kind)(self.context, self.builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        return value

    def lower_inst(self, inst: Any) -> None:
        if inst.loc.filename.startswith(MODULE) and inst.loc.line > 0:
            self.line = inst.loc.line
        self._check_variables(inst)
        expression = inst.value if isinstance(inst, ir.Assign) and isinstance(inst.value, ir.Expr) else None
        operation = expression.op if expression else ""
        callee = self.typeof(inst.value.func.name) if operation == "call" else None
        self.calling_author = isinstance(callee, types.Dispatcher) and _SCOPE in callee.dispatcher.py_func.__globals__
        if operation in ("getitem", "static_getitem"):
            self._check_index(inst.value.value, inst.value.index if operation == "getitem" else inst.value.index_var)
        elif isinstance(inst, ir.SetItem | ir.StaticSetItem):
            self._check_index(inst.target, index := inst.index if isinstance(inst, ir.SetItem) else inst.index_var)
            if isinstance(self.typeof(inst.target.name), types.Record):
                key = getattr(self.typeof(index.name), "literal_value", inst.index)
                self._check_field(key if isinstance(key, str) else "that", inst.value)
            elif isinstance(self.typeof(inst.target.name), types.NestedArray):
                self._check_element(inst.value)
        elif isinstance(inst, ir.SetAttr) and isinstance(self.typeof(inst.target.name), types.Record):
            self._check_field(inst.attr, inst.value)
        elif isinstance(inst, ir.Return) and self.outermost:
            self._check_result(inst.value)
        super().lower_inst(inst)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        value = super().lower_expr(kind, expression)
        if expression.op in ("getitem", "static_getitem"):
            self.bounds.of_item(expression.value, kind, value)
        if expression.op == "iternext":
            self.bounds.of_turn(expression.value, self.context.make_helper(self.builder, kind, value))
        return value

    def _refuse(self, message: str) -> NoReturn:
        self.scope.source.refuse(self.line, message)

    def _fail_if(self, wrong: Any, message: str, kind: Any, *values: Any) -> None:
        """Emit code that raises a `Mistake` if `wrong` holds. `values`, of type `kind`, fill in the message."""
        with cgutils.if_unlikely(self.builder, wrong):
            self.call_conv.return_dynamic_user_exc(self.builder, Mistake, (message, *values), [kind] * len(values))

    def _check_variables(self, inst: Any) -> None:
        """Emit a check that each variable which the statement reads has been set, and note any that it sets."""
        for name in self.doubtful.get(id(inst), ()):
            with cgutils.if_unlikely(self.builder, self.builder.not_(self.builder.load(self.is_set[name]))):
                self.call_conv.return_user_exc(self.builder, Mistake, (f"{name} has not been given a value here",))
        if (name := unset.sets(inst)) in self.is_set:
            self.builder.store(cgutils.true_bit, self.is_set[name])

    def _load_as(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _check_index(self, variable: Any, index: Any) -> None:
        """Emit a check that an index is in range. A written -1 may count from the end; a computed one is a slip."""
        kind, builder = self.typeof(variable.name), self.builder
        if not isinstance(kind, types.Array | types.List) or index is None:
            return
        given, value = self.typeof(index.name), self.loadvar(index.name)
        places = [(given, value)]
        if isinstance(given, types.BaseTuple):
            places = list(zip(given, cgutils.unpack_tuple(builder, value), strict=True))
        if not all(isinstance(each, types.Integer | types.SliceType) for each, _ in places):
            return  # numba's own check takes these
        held = self.loadvar(variable.name)
        if isinstance(kind, types.List):
            sizes = [ListInstance(self.context, builder, kind, held).size]
        else:
            sizes = cgutils.unpack_tuple(builder, self.context.make_array(kind)(self.context, builder, held).shape)
        made = guard(get_definition, self.func_ir, variable)
        name = made.attr if isinstance(made, ir.Expr) and made.op == "getattr" else variable.unversioned_name
        name = name if name.isidentifier() and "__" not in name else "this array"  # numba made the others up
        message = f"index {{}} is outside {name}, which has 0 to {{}}"
        for (each, place), size in zip(places, sizes, strict=False):
            if isinstance(each, types.Integer):
                place = self.context.cast(builder, place, each, types.intp)
                from_end = isinstance(each, types.Literal) and each.literal_value < 0
                outside = builder.icmp_unsigned(">=", builder.add(place, size) if from_end else place, size)
                self._fail_if(outside, message, types.intp, place, builder.sub(size, size.type(1)))
                if not from_end:  # so that LLVM drops numba's own check, which would repeat this one
                    builder.assume(builder.icmp_signed(">=", place, place.type(0)))
                    builder.assume(builder.icmp_signed("<", place, size))

    def _check_writes(self) -> None:
        if not self.scope.role.writes:
            self._refuse(f"{self.scope.name} may not change the world; do that in start or act")

    def _check_element(self, variable: Any) -> None:
        """Refuse a change to one of the world's arrays where none may be made, and emit a check for a NaN."""
        self._check_writes()
        if isinstance(self.typeof(variable.name), types.Float):
            value = self._load_as(variable, types.float64)
            lost = self.builder.fcmp_unordered("uno", value, value)
            self._fail_if(lost, "a number in the world's array becomes {}", types.float64, value)

    def _check_field(self, name: str, variable: Any) -> None:
        """Refuse a change to a field that this role may not make, and emit checks on the field's new value."""
        role = self.scope.role
        self._check_writes()
        if name in role.arrays:
            self._refuse(f"{name} is an array, which cannot be replaced. To fill it, write world.{name}[:] = ...")
        if name not in role.writes:
            self._refuse(f"{name} is not part of the state, so it cannot be changed. {hint(name, role.writes)}")
        if not isinstance(kind := self.typeof(variable.name), _NUMBER):
            self._refuse(f"{name} holds one number, not {_in_words(kind)}")
        value = self._load_as(variable, types.float64)
        self._fail_if(self.builder.fcmp_unordered("uno", value, value), f"{name} becomes {{}}", types.float64, value)
        if name in role.whole:
            floor = llvm.FunctionType(value.type, [value.type])
            rounded = self.builder.call(self.module.declare_intrinsic("llvm.floor", [value.type], floor), [value])
            message = f"{name} is kept as a whole number, and becomes {{}}"
            self._fail_if(self.builder.fcmp_unordered("!=", value, rounded), message, types.float64, value)

    def _check_result(self, variable: Any) -> None:
        """Refuse a result of the wrong type for this role, and emit a check that a number is finite."""
        kind, name = types.unliteral(self.typeof(variable.name)), self.scope.name
        wanted: str = self.scope.role.returns
        fits = {
            "nothing": kind == types.none,
            "True, False or nothing": kind in (types.none, types.boolean, types.Optional(types.boolean)),
            "a number": isinstance(kind, _NUMBER),
            "two numbers": isinstance(kind, types.BaseTuple) and [isinstance(x, _NUMBER) for x in kind] == [True] * 2,
        }
        if wanted == "an action":
            wanted = f"a tuple of {self.scope.role.effectors} floats"
            alike = isinstance(kind, types.UniTuple) and isinstance(kind.dtype, _NUMBER)
            fits[wanted] = alike and len(kind) == self.scope.role.effectors
        if not fits[wanted]:
            self._refuse(f"{name} must return {wanted}, not {_in_words(kind)}")
        if wanted == "a number":
            value = self._load_as(variable, types.float64)
            lost = self.builder.fcmp_unordered("uno", self.builder.fsub(value, value), value)
            self._fail_if(lost, f"{name} returns {{}}, which is not a finite number", types.float64, value)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    """The compiler pass that uses `_Lower`."""

    _name = "checked_lowering"

    @property
    def lowering_class(self) -> type:
        return _Lower
