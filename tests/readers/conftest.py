import pytest
from pipelines import read_port

from turboregimes.filters import SignalReader


class ReaderOutput(dict):
    """Columns by name. ``diagnostics`` maps each emitted code to its values, in order."""

    def __init__(self, reader):
        super().__init__(read_port(reader, 0))
        self.diagnostics = {item.code: item.values for item in reader.diagnostics}


@pytest.fixture
def read_signal(tmp_path):
    """Return a function that runs Signal Reader on a path, or on content that it saves first."""

    def read_content(content, suffix=".csv", stem="record", **settings):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / f"{stem}{suffix}"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return ReaderOutput(SignalReader(file_name=str(path), **settings))

    return read_content
