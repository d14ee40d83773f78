import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchfleet_agents.runtimes.base import AgentError, Tensor
from benchfleet_agents.tensors import to_array


@given(st.lists(st.integers(1, 4), max_size=4), st.lists(st.integers(-99, 99), min_size=1, max_size=20))
def test_short_data_repeats_in_order(shape, values):
    size = math.prod(shape)
    array = to_array(Tensor("x", "int16", shape, bytearray(np.array(values[:size], "<i2").tobytes())))
    assert list(array.shape) == shape
    assert array.ravel().tolist() == list(itertools.islice(itertools.cycle(values), size))


@pytest.mark.parametrize("count", [0, 5])
def test_no_data_or_too_much_is_refused(count):
    with pytest.raises(AgentError, match=f"'x' has {count} values"):
        to_array(Tensor("x", "uint8", [4], bytearray(count)))
