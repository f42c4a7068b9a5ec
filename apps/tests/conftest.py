import pytest

from apps.tests.particle_decks import GAS, MELT, copy_gases


@pytest.fixture(params=[MELT, GAS], ids=lambda system: system.app)
def system(request, tmp_path):
    """Each particle app in turn."""
    copy_gases(tmp_path)
    return request.param
