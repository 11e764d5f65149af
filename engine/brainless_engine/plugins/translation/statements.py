"""Translates assignments, branches and loops."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from brainless_engine.kernels.lanes import WIDTH
from brainless_engine.plugins.translation.expressions import EVERYWHERE, INDICES, Definitions, Expressions, Sort, Value


class Statements(Expressions):
    """Writes the translation of one function, which may change the arrays in `writable`, such as "net.weights"."""

    def __init__(
        self, module: str, definitions: Definitions, fields: Mapping[str, Sort], writable: Collection[str], mask: str
    ) -> None:
        super().__init__(module, definitions, fields, mask)
        self.writable = writable
        # These have a value in each lane, and must all be set before a masked change.
        self.variables: set[str] = set()

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.write(header)
        self.depth += 1
        self.write("pass")
        yield
        self.depth -= 1

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.line = statement.lineno
            match statement:
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                    found = [self.kept(self.value(each)) for each in values]
                    for target, value in zip(targets, found, strict=True):
                        self.assign(target, value)
                case ast.Assign([target], expression) | ast.AnnAssign(target, _, ast.expr() as expression):
                    self.assign(target, self.value(expression))
                case ast.AugAssign(target, operator, expression):
                    self.assign(target, self.value(ast.BinOp(target, operator, expression)))
                case ast.If(test, then, otherwise):
                    self.branch(self.test(test), then, otherwise)
                case ast.For(ast.Name(name), ast.Call(function, bounds, []), body, []) if name not in self.known:
                    self.loop(name, self.outside(function), bounds, body)
                case ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case _:
                    self.refuse()

    def kept(self, value: Value) -> Value:
        """Copy a number, so that a later change to a variable leaves it as it is."""
        return value._replace(code=self.hold(value.code)) if value.sort <= Sort.WHOLE else value

    def assign(self, target: ast.expr, value: Value) -> None:
        def merged(old: str, new: str) -> str:
            return new if self.mask == EVERYWHERE else f"where({self.mask}, {new}, {old})"

        match target:
            case ast.Name(name) if value.sort > Sort.WHOLE and name not in self.known:
                self.known[name] = value  # it is the same in every lane, and cannot be set again
            case ast.Name(name) if name not in self.known or self.known[name].sort <= Sort.WHOLE:
                number, variable = self.number(value), f"own_{name}"
                self.write(f"{variable} = {merged(variable, number.code)}")
                self.known[name] = number._replace(code=variable)
                self.variables.add(variable)
            case ast.Subscript(owner, place):
                array, index = self.value(owner), self.value(place)
                if (array.sort, index.sort) not in INDICES or array.code not in self.writable:
                    self.refuse()
                at = f"{array.code}, {WIDTH} * {index.code}"
                self.write(f"store_at({at}, {merged(f'load_at({at})', self.number(value).code)})")
            case _:
                self.refuse()

    def branch(self, test: str, then: Sequence[ast.stmt], otherwise: Sequence[ast.stmt]) -> None:
        before, after = self.known, []
        for condition, statements in ((test, then), (f"~{test}", otherwise)):
            self.known = dict(before)
            with self.narrowed(condition):
                # Only a loop takes longer to run for no lane than a branch takes to mispredict.
                if any(isinstance(part, ast.For) for each in statements for part in ast.walk(each)):
                    with self.under(f"if some({self.mask}):"):
                        self.block(statements)
                else:
                    self.block(statements)
            after.append(self.known)
        self.known = _common(*after)

    def loop(self, name: str, function: object, bounds: Sequence[ast.expr], body: list[ast.stmt]) -> None:
        bounds = bounds[1:] if len(bounds) == 2 and self.whole(bounds[0]) == 0 else bounds
        ends = [self.value(each) for each in bounds]
        match [each.sort for each in ends] if function is range else []:
            case [Sort.SMALL] if (turns := self.whole(bounds[0])) is not None:
                sort, ends = Sort.TURN, [Value(str(turns), Sort.TURN)]
            case [Sort.NODE_COUNT]:
                sort = Sort.NODE
            case [Sort.SYNAPSE_BOUND] | [Sort.SYNAPSE_BOUND, Sort.SYNAPSE_BOUND]:
                sort = Sort.SYNAPSE
            case _:
                self.refuse()
        index = Value(f"index_{len(self.lines)}", sort)
        # A small number may have grown by a later turn. A float stays one, since numba gives it one type in all turns.
        before = {
            name: each._replace(sort=Sort.WHOLE) if each.sort == Sort.SMALL else each
            for name, each in self.known.items()
        }
        self.known = before | {name: index}
        with self.under(f"for {index.code} in range({', '.join(each.code for each in ends)}):"):
            self.block(_without_continue(body))
        self.known = _common(before, self.known)


def _common(first: Mapping[str, Value], second: Mapping[str, Value]) -> dict[str, Value]:
    """Return what is known where two paths meet."""
    pairs = ((name, value, second[name]) for name, value in first.items() if name in second)
    return {name: max(one, other) for name, one, other in pairs if one.code == other.code}


def _without_continue(body: list[ast.stmt]) -> list[ast.stmt]:
    """Rewrite a loop's `if test: continue` as an `if` whose `else` has the rest of the loop."""
    for place, statement in enumerate(body):
        match statement:
            case ast.If(test, [*then, ast.Continue()], []):
                whole = ast.If(test, then, _without_continue(body[place + 1 :]))
                return [*body[:place], ast.copy_location(whole, statement)]
    return body
