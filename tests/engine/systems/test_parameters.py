import math

import pytest

from brainless_engine.systems.parameters import MOST_ITEMS, Parameter

UNSET, NUMBERS, WHOLE = (Parameter("list", default, "", 0, 9) for default in ((), (0.5,), (1,)))


def test_a_list_of_numbers_may_repeat_and_is_empty_only_where_it_may_be_unset():
    assert repr(UNSET.read([1, 1, 0.5, -0.0])) == repr(NUMBERS.read((1, 1, 0.5, 0))) == "(1.0, 1.0, 0.5, 0.0)"
    assert UNSET.read([]) == ()
    with pytest.raises(ValueError, match="must be a list of at most 256 numbers from 0 to 9"):
        NUMBERS.read([])
    with pytest.raises(ValueError, match="distinct whole numbers"):
        WHOLE.read([0.5])


@pytest.mark.parametrize("given", [[10], [True], ["1"], [math.nan], [[1]], "1", 10, True, [1] * (MOST_ITEMS + 1)])
def test_a_list_of_numbers_holds_nothing_else(given):
    with pytest.raises(ValueError, match="must be a list"):
        UNSET.read(given)


def test_a_list_that_may_be_unset_takes_a_lone_number():
    assert UNSET.read(1) == UNSET.read([1]) == (1.0,)
