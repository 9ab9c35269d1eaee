import pytest

from tests.integrations.mcp.rig import Rig


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)
