import pytest


@pytest.fixture(autouse=True)
def no_noise_from_libraries(capfd, caplog):
    yield
    assert capfd.readouterr().err == ""
    assert [record.getMessage() for record in caplog.get_records("call")] == []
