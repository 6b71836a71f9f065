"""Finds where Python code turns a guessed float into an integer, which may then be a size.

Nothing in the process sees what becomes of a float once it is on the host, so this reads the
source. It follows the number through arithmetic and local variables, within one function.
"""

import ast
import functools
import warnings
from pathlib import Path

_READS = {"item", "tolist", "numpy", "cpu", "float"}
_KEEPS_THE_NUMBER = {*_READS, "abs", "max", "min", "sum", "mean", "clip", "clamp", "squeeze"}
_ROUNDS = {"int", "long", "round", "ceil", "floor", "trunc"}
_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef)


@functools.lru_cache(maxsize=64)
def _parse(file: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):  # as for `python -c`
        return None


def _spans(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", line)


def _name(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def _operands(call: ast.Call) -> list[ast.expr]:
    return [call.func.value, *call.args] if isinstance(call.func, ast.Attribute) else call.args


def _makes_integer(call: ast.Call) -> bool:
    if _name(call) == "astype":
        return any("int" in ast.unparse(argument) for argument in call.args)
    return _name(call) in _ROUNDS and len(call.args) < 2 and not call.keywords


def _in_running_order(scope: ast.AST) -> list[ast.AST]:
    """An integer that is only shown sets no size, so text is left out."""
    found, pending = [], list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        is_printed = isinstance(node, ast.Call) and _name(node) == "print"
        if not is_printed and not isinstance(node, (ast.JoinedStr, *_SCOPES)):
            found.append(node)
            pending += ast.iter_child_nodes(node)
    return found[::-1]


def line_of_conversion(file: str, line: int) -> int | None:
    """Where the float that was read at this line becomes an integer, if it is seen to."""
    if not (module := _parse(file)):
        return None
    *_, scope = (n for n in ast.walk(module) if isinstance(n, _SCOPES) and _spans(n, line))
    calls_here = [n for n in ast.walk(scope) if isinstance(n, ast.Call) and _spans(n, line)]
    reads = [call for call in calls_here if _name(call) in _READS]
    reads = [call for call in reads if _name(call) != "float" or call.args]  # not tensor.float()
    guessed: set[ast.AST] = set(reads)
    variables: set[str] = set()
    for node in _in_running_order(scope):
        match node:
            case ast.Name(id=name) if name in variables:
                guessed.add(node)
            case ast.BinOp(left=left, right=right) if {left, right} & guessed:
                guessed.add(node)
            case ast.UnaryOp(operand=part) | ast.Subscript(value=part) if part in guessed:
                guessed.add(node)
            case ast.Call() if guessed.intersection(_operands(node)):
                if _makes_integer(node):
                    return node.lineno
                if _name(node) in _KEEPS_THE_NUMBER:
                    guessed.add(node)
            case ast.Call(func=ast.Name(id="int")) if not reads and node.lineno == line:
                return line  # int(tensor) was itself the read
            case ast.Assign(targets=targets, value=value):
                names = {target.id for target in targets if isinstance(target, ast.Name)}
                variables = variables | names if value in guessed else variables - names
            case ast.AugAssign(target=ast.Name(id=name), value=value) if value in guessed:
                variables.add(name)
    return None
