"""Evaluating an arithmetic expression, such as \\frac{\\pi}{4} or 3√2, so that it can be compared with a number."""

import ast
import math
import operator
import re
from collections.abc import Callable

_REWRITES = (
    (r"\\(?:left|right|[,;! ()\[\]])|\$", ""),
    (r"\\pi\b|π|\bpi\b", f"({math.pi})"),
    (r"(?:\\?sqrt|√|\\surd) ?(?:[{(]([^{}()]+|\([^()]+\))[})]|(\d+))", r"((\1\2)**0.5)"),
    (r"\\[dt]?frac ?\{([^{}]+)\} ?\{([^{}]+)\}", r"((\1)/(\2))"),
    (r"\\(?:times|cdot)|[×·]", "*"),
    (r"\^", "**"),
    (r"\{", "("),
    (r"\}", ")"),
    (r"(?<=[\d)]) ?(?=\()|(?<=\)) ?(?=\d)", "*"),
)
_NEEDS_WORKING_OUT = re.compile(r"π|pi\b|sqrt|√|surd|frac|\d ?\^ ?\{?\d")
_EXPRESSION_AND_UNIT = re.compile(r"\s*([-+*/().\d ]+?)( [^\d()]{1,20})?\s*")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


def _value_of(node: ast.expr) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_value_of(node.operand)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_value_of(node.left), _value_of(node.right))
    raise ValueError(node)


def worked_out(text: str) -> str:
    """Return the value of an expression of numbers, followed by its unit. Any other text is returned as it is."""
    if not _NEEDS_WORKING_OUT.search(text) or re.search(r"10 ?\^", text):
        return text
    expression = text
    for pattern, replacement in _REWRITES:
        expression = re.sub(pattern, replacement, expression)
    parts = _EXPRESSION_AND_UNIT.fullmatch(expression)
    try:
        value = _value_of(ast.parse(parts[1].strip(), mode="eval").body) if parts else math.nan
    except (SyntaxError, ValueError, ArithmeticError):
        return text
    return f"{value:.9f}{parts[2] or ''}" if parts and abs(value) < 1e15 else text
