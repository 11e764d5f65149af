"""Ridge regression with no intercept, by the normal equations, with every sum in a fixed order.

`traces` is flat, and `rows` says where each regressor starts in it. The row after the last regressor is the target.
"""

from brainless_engine.kernels.lanes import WIDTH, Floats, Indices, Lanes, compiled, load_at, store_at, zero


@compiled
def total(value: Lanes, spare: Floats) -> float:
    """Sum a vector's lanes in a fixed order. `spare` is scratch space."""
    store_at(spare, 0, value)
    return float(((spare[0] + spare[1]) + (spare[2] + spare[3])) + ((spare[4] + spare[5]) + (spare[6] + spare[7])))


@compiled
def products(traces: Floats, rows: Indices, count: int, length: int, gram: Floats, spare: Floats) -> None:
    """Fill the lower triangle of `gram` with the rows' inner products, the target's included.

    Rows are taken two by two, which halves the loads.
    """
    for down in range(0, count + 1, 2):
        a, b = rows[down], rows[min(down + 1, count)]
        for across in range(0, down + 1, 2):
            c, d = rows[across], rows[min(across + 1, count)]
            ac, ad, bc, bd = zero(), zero(), zero(), zero()
            for at in range(0, length, WIDTH):
                of_a, of_b = load_at(traces, a + at), load_at(traces, b + at)
                of_c, of_d = load_at(traces, c + at), load_at(traces, d + at)
                ac, bc = ac + of_a * of_c, bc + of_b * of_c
                ad, bd = ad + of_a * of_d, bd + of_b * of_d
            gram[down, across], gram[down, across + 1] = total(ac, spare), total(ad, spare)
            gram[down + 1, across], gram[down + 1, across + 1] = total(bc, spare), total(bd, spare)


@compiled
def solve(gram: Floats, count: int, ridge: float) -> bool:
    """Solve the normal equations in place, leaving the weights in row `count`.

    Return False if the ridge is too small to outweigh rounding.

    The factors L D L' take the matrix's place: L D below the diagonal and L' above it.
    """
    for row in range(count + 1):
        gram[row, row] += ridge
    for pivot in range(count):
        if not gram[pivot, pivot] > 0.0:
            return False
        for row in range(pivot + 1, count + 1):
            gram[pivot, row] = gram[row, pivot] / gram[pivot, pivot]
        for row in range(pivot + 1, count + 1):
            below, factors, entry = gram[row, pivot + 1 : row + 1], gram[pivot, pivot + 1 :], gram[row, pivot]
            for column in range(len(below)):
                below[column] -= entry * factors[column]
    for row in range(count - 1, -1, -1):
        weight = gram[row, count]
        for later in range(row + 1, count):
            weight -= gram[row, later] * gram[count, later]
        gram[count, row] = weight
    return True


@compiled
def predict(traces: Floats, rows: Indices, count: int, start: int, weights: Floats, predicted: Floats) -> None:
    """Fill `predicted` with the weighted sum of the regressors, reading each row from its offset `start`."""
    for at in range(0, len(predicted), WIDTH):
        store_at(predicted, at, zero())
    for row in range(count):
        first, weight = rows[row] + start, weights[row]
        for at in range(0, len(predicted), WIDTH):
            store_at(predicted, at, load_at(predicted, at) + weight * load_at(traces, first + at))
