"""exp and cos to the precision of float32, as polynomials. Unlike the maths library's, they can run in lanes."""

from brainless_engine.kernels.lanes import compiled


@compiled
def exp(x: float) -> float:
    """Return e^x for x from -3.2 to 0, within 2 parts in 10^7. It is the Taylor series of e^(x / 8), squared thrice."""
    t = x / 8.0
    square = t * t
    value = 1.0 + t + square * (1 / 2 + t * (1 / 6))
    value += square * square * (1 / 24 + t * (1 / 120) + square * (1 / 720 + t * (1 / 5040)))
    for _ in range(3):
        value *= value
    return value


@compiled
def cos(x: float) -> float:
    """Return cos x for x within ±2π, to 10^-8. It is the Taylor series of cos(x / 8), its angle doubled thrice."""
    square = x * x / 64.0
    value = 1.0 - square * (1 / 2 - square * (1 / 24))
    value -= square * square * square * (1 / 720 - square * (1 / 40320 - square * (1 / 3628800)))
    for _ in range(3):
        value = 2.0 * value * value - 1.0
    return value
