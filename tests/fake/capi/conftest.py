import pytest

import doca_py as dp
from tests.fake.capi.support import HERE, shell


@pytest.fixture
def device():
    with dp.open("fake", checks="default") as opened:
        yield opened


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    with dp.open("fake") as device:
        shell(
            device,
            'dpacc "$1/kernels.c" -o kernels.a -hostcc=gcc --app-name=test_app && '
            'gcc -g -Wall -Wextra -Werror "$1/host.c" kernels.a -o host -pthread '
            "$(pkg-config --cflags --libs doca-dpa doca-dma libflexio libibverbs)",
            HERE,
            cwd=folder,
        )
    return folder / "host"
