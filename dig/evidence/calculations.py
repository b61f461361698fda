"""Works out the agent's arithmetic, and compares the result with its figure."""

import ast
import operator
import re
from collections.abc import Callable
from decimal import Context, Decimal, DecimalException, localcontext
from typing import NamedTuple

from dig.evidence import numbers
from dig.evidence.numbers import Number
from dig.reports.manifest import Calculation

MAX_LENGTH = 200  # of a figure, and of an expression
BOUNDS = Context(prec=28, Emax=30, Emin=-30)  # a larger result raises an error, however it is reached
ROUNDING = Decimal("0.05")  # how far a figure that ends in zeros, such as 1,300, may be from its result
SMALL_COUNT = 10

OPERATIONS: dict[type, Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
SYMBOLS = str.maketrans("×x÷−（）＋－＊／\n", "**/-()+-*/ ", "$€£¥") | {ord("^"): "**"}
PLAIN = re.compile(r"[0-9.+\-*/() ]+")
# Inputs that need no source: the calendar, the clock, powers of ten and two, and factors between units.
CONSTANTS = """
    12 24 28 30 31 52 60 365 365.25 366 720 730 1440 3600 8760 86400 1024 1048576 1073741824 1099511627776
    100 1000 10000 1000000 100000000 1000000000 1000000000000 0.001 3.14 3.1416 3.14159
    1.8 32 273.15 2.54 25.4 0.3048 30.48 3.28 3.281 1.6 1.61 1.609 1.60934 1.609344 0.62 0.621 1.852 3.6 0.447
    0.45 0.454 0.4536 0.453592 2.2 2.205 2.20462 16 28.35 3.785 4.184 0.0929 10.76 10.764 3.3 3.306
"""
UNREADABLE = "Dig reads only numbers with + - * / ^ and brackets, and no units"

Holders = Callable[[Decimal], set[str]]  # the citations whose passages hold a value


class WrongCalculation(Exception):
    """A calculation that cannot back its figure. The message tells the agent why."""


class Result(NamedTuple):
    number: Number  # within the calculation's figure
    holders: set[str]  # the citations that give its inputs


def check(calculation: Calculation, holders: Holders) -> Result:
    """Raise unless the result is the figure and each input has a source, or any figure could be "calculated"."""
    if max(len(calculation.figure), len(calculation.expression)) > MAX_LENGTH:
        raise WrongCalculation(f"a figure and an expression may have {MAX_LENGTH} characters each")
    result, inputs = evaluate(calculation.expression)
    for number in numbers.find(calculation.figure):
        if any(_rounds_to(it, number) for it in _spellings(abs(result), number, calculation.figure, inputs, holders)):
            return Result(number, _sources(inputs, holders))
    raise WrongCalculation(f"the expression gives {result.normalize(Context(prec=8)):,f}")


def evaluate(expression: str) -> tuple[Decimal, list[Decimal]]:
    """The result of plain arithmetic, and the numbers that went into it."""
    source = _in_digits(numbers.narrow(expression).translate(SYMBOLS)).strip()
    inputs: list[Decimal] = []

    def value(node: ast.expr) -> Decimal:
        match node:
            case ast.Constant(int() | float()):
                inputs.append(Decimal(source[node.col_offset : node.end_col_offset]))
                return +inputs[-1]
            case ast.UnaryOp(sign, operand) if type(sign) in OPERATIONS:
                return OPERATIONS[type(sign)](value(operand))
            case ast.BinOp(left, operation, right) if type(operation) in OPERATIONS:
                return OPERATIONS[type(operation)](value(left), value(right))
        raise WrongCalculation(UNREADABLE)

    if not PLAIN.fullmatch(source):
        raise WrongCalculation(UNREADABLE)
    try:
        with localcontext(BOUNDS):
            result = value(ast.parse(source, mode="eval").body)
            result.as_integer_ratio()  # raises for the infinity that 0 ^ -1 gives
    except SyntaxError:
        raise WrongCalculation(UNREADABLE) from None
    except (DecimalException, OverflowError):
        raise WrongCalculation("the expression divides by zero, or has no result of a usual size") from None
    return result, inputs


def _in_digits(expression: str) -> str:
    """Write 1,200, 3万 and 10% as Python does."""
    parts, at = [], 0
    for number in numbers.find(expression):
        if not number.values or number.written[-1] in "kKmMB":
            raise WrongCalculation(UNREADABLE)
        value, is_percent = next(iter(number.values)), expression.startswith("%", number.end)
        parts += [expression[at : number.start], f"{value / 100 if is_percent else value:f}"]
        at = number.end + 1 if is_percent else number.end
    return "".join([*parts, expression[at:]])


def _spellings(result: Decimal, number: Number, figure: str, inputs: list[Decimal], holders: Holders) -> set[Decimal]:
    """Return the ways to write a result: as it is, in percent, or in the millions that its expression leaves out."""
    scales = {scale for scale in numbers.scales(number.written) if any(holders(it * scale) for it in inputs)}
    is_share = re.match(r" ?(?:[%％]|per ?cent|points?|割|パーセント|ポイント)", figure[number.end :])
    return {result * scale for scale in (1, *scales, 100 if is_share else 1)}


def _rounds_to(result: Decimal, number: Number) -> bool:
    """True if it is within half of the last written digit. A whole number's final zeros may be rounded or not."""
    for value, place in number.values.items():
        last_nonzero = Decimal(1).scaleb(int(value.normalize().as_tuple().exponent)) if place >= 1 else place
        if abs(result - value) <= max(place / 2, min(last_nonzero / 2, value * ROUNDING)):
            return True
    return False


def _sources(inputs: list[Decimal], holders: Holders) -> set[str]:
    def holders_of(value: Decimal) -> set[str]:
        forms = {value, value * 1000, value / 1000, *_as_percent(value)}
        forms |= {value * step for step in numbers.LARGE_STEPS.values()}
        return {name for form in forms if form for name in holders(form)}

    def is_small(value: Decimal) -> bool:
        small = (form for form in {value, *_as_percent(value)} if form <= SMALL_COUNT)
        return value in (Decimal("0.5"), Decimal("0.25")) or any(form % 1 == 0 for form in small)

    found = {name for value in inputs for name in holders_of(value)}
    for value in inputs:
        is_constant = len(inputs) > 1 and f"{value.normalize():f}" in CONSTANTS.split()
        if not (holders_of(value) or is_constant or (found and is_small(value))):  # small ones alone could make any
            raise WrongCalculation(f"its input {value:f} is in no cited passage, nor in an earlier calculation")
    return found


def _as_percent(value: Decimal) -> set[Decimal]:
    """Return the percentages that a factor may stand for: 0.15, 0.85 and 1.15 may each mean 15%."""
    return {value * 100, abs(value - 1) * 100} if value < 2 and value % 1 else set()
