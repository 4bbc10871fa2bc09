import random

import pytest

from tests.support.campaigns import CAMPAIGNS
from tests.support.kills import disturbed, undisturbed

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("protocol", CAMPAIGNS)
def test_kills_change_neither_the_tree_nor_the_cost(tmp_path, protocol):
    expected, seconds = undisturbed(tmp_path / "calm", protocol)
    assert expected[0] == "converged"
    result, _ = disturbed(tmp_path / "killed", protocol, random.Random(1), seconds / 2, most=5)
    assert result == expected
