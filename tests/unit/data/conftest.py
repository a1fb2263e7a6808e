import pytest

from bench_core import read_data


@pytest.fixture
def read_content(tmp_path):
    """Return a function that writes str or bytes to a file and reads it with `read_data`."""

    def write_and_read(content, file_name="table.csv", **options):
        path = tmp_path / file_name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_data(path, **options)

    return write_and_read
