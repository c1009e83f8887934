"""Near-minimax polynomial and rational fits whose coefficients are machine numbers."""

from collections.abc import Callable
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 400

Function = Callable[[mpf], mpf]

POINTS_PER_COEFFICIENT = 10
ITERATIONS = 14


@dataclass(frozen=True)
class Fit:
    """Coefficients from the constant term up. The denominator of a polynomial is [1]."""

    numerator: list[mpf]
    denominator: list[mpf]
    worst_error: mpf


def rounded(value: mpf, bits: int) -> mpf:
    """The nearest number with this many significant bits."""
    with mp.workprec(bits):
        return +value


def evaluate(coefficients: list[mpf], x: mpf) -> mpf:
    return mp.polyval(coefficients[::-1], x)


def least_squares(
    rows: list[list[mpf]], wanted: list[mpf], bits: int | None
) -> list[mpf]:
    """Given `bits`, rounds one unknown at a time and lets the later ones make up for it."""
    columns = list(zip(*rows, strict=True))
    count = len(columns)
    system = [
        [mp.fdot(first, second) for second in (*columns, wanted)] for first in columns
    ]
    # Eliminating from the last unknown leaves each one in terms of those before it.
    for pivot in reversed(range(count)):
        for above in range(pivot):
            factor = system[above][pivot] / system[pivot][pivot]
            pairs = zip(system[above], system[pivot], strict=True)
            system[above] = [mine - factor * other for mine, other in pairs]
    solution: list[mpf] = []
    for index, equation in enumerate(system):
        value = (equation[count] - mp.fdot(equation[:index], solution)) / equation[
            index
        ]
        solution.append(rounded(value, bits) if bits else value)
    return solution


def fit(
    function: Function,
    weight: Function,
    interval: tuple[float, float],
    terms: tuple[int, int],
    bits: int,
) -> Fit:
    """Minimises the largest of |weight * (numerator / denominator - function)|.

    This is Lawson's method: repeated least squares, in which each point gains emphasis in
    proportion to its last error. A quotient is made linear by multiplying through with the
    denominator and dividing by the previous one.
    """
    above, below = terms
    count = POINTS_PER_COEFFICIENT * (above + below) * (2 if below > 1 else 1)
    low, high = map(mpf, interval)
    angles = (mp.pi * (2 * index + 1) / (4 * count) for index in range(count))
    points = [low + (high - low) * mp.sin(angle) ** 2 for angle in angles]
    values = [function(x) for x in points]
    weights = [abs(weight(x)) for x in points]
    emphasis = [mpf(1)] * count
    numerator, denominator, errors = [mpf(0)], [mpf(1)], [mpf(0)]

    for iteration in range(ITERATIONS):
        rows, wanted = [], []
        for x, value, importance, stress in zip(
            points, values, weights, emphasis, strict=True
        ):
            scale = importance * mp.sqrt(stress) / evaluate(denominator, x)
            row = [scale * x**power for power in range(above)]
            rows.append(row + [-scale * value * x**power for power in range(1, below)])
            wanted.append(scale * value)
        solution = least_squares(
            rows, wanted, bits if iteration == ITERATIONS - 1 else None
        )
        numerator, denominator = solution[:above], [mpf(1), *solution[above:]]
        errors = [
            importance * abs(evaluate(numerator, x) / evaluate(denominator, x) - value)
            for x, value, importance in zip(points, values, weights, strict=True)
        ]
        # The denominator gets a few rounds to settle first.
        if below == 1 or iteration >= 3:
            emphasis = [
                stress * error for stress, error in zip(emphasis, errors, strict=True)
            ]
    return Fit(numerator, denominator, max(errors))
