import random

import pytest

from tests.support.kills import KILLED_CAMPAIGNS, disturbed, undisturbed

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("protocol", KILLED_CAMPAIGNS)
def test_kills_change_neither_the_tree_nor_the_cost(tmp_path, protocol):
    expected, seconds = undisturbed(tmp_path / "calm", protocol)
    assert expected[0] == "converged"
    assert expected[2] == {"loop-parallel": 7, "loop-codemod": 6}.get(protocol, expected[2])
    result, _ = disturbed(tmp_path / "killed", protocol, random.Random(1), seconds / 2, most=5)
    assert result == expected
