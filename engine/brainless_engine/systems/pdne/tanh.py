"""A tanh made of basic arithmetic alone. The maths library's is slower, and its last digit varies with the CPU."""

from brainless_engine.kernels.lanes import Lanes, compiled, where


@compiled
def tanh(x: Lanes) -> Lanes:
    """Return tanh(x), with a relative error below 1e-15.

    Lambert's continued fraction gives tanh(x / 8) as p / q, and the argument is then doubled three times.
    """
    x = where(x < 20.0, x, 20.0)  # from here on it rounds to 1
    x = where(x > -20.0, x, -20.0)
    square = x * x
    # The fraction to seven terms, with the powers of 8 taken into its coefficients
    p = x * (((square + 378.0 * 64) * square + 17325.0 * 64**2) * square + 135135.0 * 64**3)
    q = ((28.0 * 8 * square + 3150.0 * 8**3) * square + 62370.0 * 8**5) * square + 135135.0 * 8**7
    p, q = (p + p) * q, p * p + q * q
    p, q = (p + p) * q, p * p + q * q
    return (p + p) * q / (p * p + q * q)
