import pytest

from afterword import MemoryFiles, MemoryToolError
from afterword.home.config import set_config


@pytest.fixture(autouse=True)
def keywords_only(home):
    set_config(home.config_file, "encoder.model", "none")


@pytest.fixture
def tool():
    files = MemoryFiles()
    return lambda command, **arguments: files.run({"command": command, **arguments})


@pytest.fixture
def refusal(tool):
    def run(command, **arguments):
        with pytest.raises(MemoryToolError) as raised:
            tool(command, **arguments)
        return str(raised.value)

    return run
