"""A damaged file gives an `InputError`, a diagnostic, or the values that were not damaged.

TURBOREGIMES_FUZZ sets how many damaged copies of each file are tried.
"""

import gzip
import os
import zipfile
from typing import NamedTuple

import numpy as np
import pytest
from pipelines import connect, make_clusters_filter, make_series, read_port
from signal_writers import (
    CONTAINER_WRITERS,
    encode_binary,
    write_compressed_mat,
    write_npz,
    write_xlsx,
)
from solver_writers import format_nek_rows
from text_layouts import LAYOUTS, PRESSURE, SPECIAL_BLOCK, format_lvm, format_rows

from turboregimes.algorithms import InputError, cluster_mixing, load_cluster_model, load_model
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.filters import MixingMoments, ProbeReader, SignalReader, load_moments
from turboregimes.formats import moments_file
from turboregimes.formats.text_table import TextTable

TRIAL_COUNT = int(os.environ.get("TURBOREGIMES_FUZZ", "25"))
INVALID_TOKENS = [b"?", b"\0", b"\xff", b"_", b"=1"]  # which no number or delimiter contains
TOKENS = [*INVALID_TOKENS, *(bytes([byte]) for byte in b'\n, "#()\t-e;'), b"9" * 30, b"nan"]
CHANNELS = {"p1": np.sin(np.arange(40.0)), "rpm": 3000 + np.cos(np.arange(40.0))}
NEK_VALUES = np.add.outer(PRESSURE, np.arange(44).reshape(2, 22))  # (times, points, columns)
FOAM_ROWS = format_rows("{t:.4f}  ({p:.2f} 2.5 3.5)  (1.5 {i}.5 {p:.2f})")
PROBE_FILES = {
    "modern_U": "# Probe 0 (0 0 0)\n# Probe 1 (1 0 0)\n# Time 0 1\n" + FOAM_ROWS,
    "xyz_U": "# x 0 1\n# y 0 0\n# z 0 0\n# Time\n" + FOAM_ROWS,
    "scalar_p": "# Probe 0 (0 0 0)\n# Time 0\n" + format_rows("{t:.4f}  {p:.2f}"),
    "probes_p.csv": "t,1 [0; 0; 0],2 [1; 2; 3]\n" + format_rows("{t:.4f}, {i}.5, {p:.2f}"),
    "plain.his": "2\n0 0 1\n1 0 1\n" + format_nek_rows(NEK_VALUES[..., :4]),
    "wrapped.his": "2\n0 0 1\n1 0 1\n" + format_nek_rows(NEK_VALUES),
}
TEXT_FILES = {f"{name}.csv": text for name, text in LAYOUTS.items()}
TEXT_FILES["segments.lvm"] = format_lvm((0, 0, 12), (0.012, 0, 3)) + SPECIAL_BLOCK


class Output(NamedTuple):
    arrays: list
    codes: set = frozenset()


def read_signal_file(path):
    reader = SignalReader(file_name=str(path))
    return Output(list(read_port(reader, 0).values()), {d.code for d in reader.diagnostics})


def read_probe_file(path):
    reader = ProbeReader(file_name=str(path))
    return Output(list(read_port(reader, 1).values()), {d.code for d in reader.diagnostics})


def read_moments_file(path):
    moments = load_moments(path)
    make_clusters_filter(moments.mesh).run()
    return Output(
        [np.ravel(v) for v in vars(moments.moments).values() if isinstance(v, np.ndarray)]
    )


def truncate_bytes(content, offset, random):
    return content[:offset]


def delete_bytes(content, offset, random):
    return content[:offset] + content[offset + random.choice([1, 4, 8, 40]) :]


def flip_bit(content, offset, random):
    return (
        content[:offset]
        + bytes([content[offset] ^ 1 << random.integers(8)])
        + content[offset + 1 :]
    )


def insert_invalid_token(content, offset, random):
    return (
        content[:offset] + INVALID_TOKENS[random.integers(len(INVALID_TOKENS))] + content[offset:]
    )


def splice_tokens(content, offset, random):
    """Replace up to three ranges of any length, which may also give another valid file."""
    for start in [offset, *random.integers(len(content), size=random.integers(3))]:
        token = TOKENS[random.integers(len(TOKENS))] * random.integers(2)
        stop = start + random.choice([0, 1, 1, 5, 40, len(content)])
        content = content[:start] + token + content[stop:]
    return content


def is_prefix(actual, expected, ignored_count=0):
    """Return True if each array, but for its last ``ignored_count`` values, starts its original."""
    return len(actual.arrays) == len(expected.arrays) and all(
        np.array_equal(part[: len(part) - ignored_count], whole[: len(part) - ignored_count])
        for part, whole in zip(actual.arrays, expected.arrays, strict=True)
    )


def is_identical(actual, expected):
    return is_prefix(actual, expected) and is_prefix(expected, actual)


def is_identical_or_reported(actual, expected):
    return is_identical(actual, expected) or bool(actual.codes - expected.codes)


def is_prefix_of_text(actual, expected):
    """Text states no length, so it may lose whole rows. A doubtful last value is reported."""
    return is_prefix(actual, expected, ReaderCode.LAST_LINE_UNTERMINATED in actual.codes)


def is_reported_prefix(actual, expected):
    return is_prefix(actual, expected) and is_identical_or_reported(actual, expected)


def is_subset(actual, expected):
    """A ZIP file's directory has no checksum, so it may lose a member but not change one."""
    return all(any(np.array_equal(a, e) for e in expected.arrays) for a in actual.arrays)


def is_rectangular(actual, expected):
    """Arbitrary damage may give another valid file. It must still be a table, and not crash."""
    return len({len(array) for array in actual.arrays}) == 1


def find_misreads(path, content, damage, is_faithful, read_file=read_signal_file, start=0):
    """Return the damaged copies that ``read_file`` accepts although they are not faithful."""
    path.write_bytes(content)
    expected = read_file(path)
    random = np.random.default_rng(len(content))
    misreads = []
    for offset in random.permutation(np.arange(start, len(content)))[:TRIAL_COUNT]:
        path.write_bytes(damaged := damage(content, offset, random))
        try:
            actual = read_file(path)
        except InputError:
            continue
        if not is_faithful(actual, expected):
            misreads.append(damaged)
    return misreads


def find_text_misreads(path, text, read_file):
    """Check the last rows, since the layout and the lengths of values come from those above."""
    content = text.encode()
    lines = content.splitlines(keepends=True)
    start = len(b"".join(lines[: max(len(lines) - 8, len(lines) // 2)]))
    return [
        *find_misreads(path, content, truncate_bytes, is_prefix_of_text, read_file, start),
        *find_misreads(
            path, content, insert_invalid_token, is_identical_or_reported, read_file, start
        ),
        *find_misreads(path, content, splice_tokens, is_rectangular, read_file),
    ]


def find_binary_misreads(path, content):
    """Check a format that states its length, but may have no checksum."""
    return [
        *find_misreads(path, content, truncate_bytes, is_reported_prefix),
        *find_misreads(path, content, delete_bytes, is_identical_or_reported),
        *find_misreads(path, content, splice_tokens, is_rectangular),
    ]


@pytest.mark.parametrize("name", TEXT_FILES)
def test_damaged_text_is_not_misread(tmp_path, name):
    assert find_text_misreads(tmp_path / name, TEXT_FILES[name], read_signal_file) == []


@pytest.mark.parametrize("name", PROBE_FILES)
def test_damaged_probes_are_not_misread(tmp_path, name):
    assert find_text_misreads(tmp_path / name, PROBE_FILES[name], read_probe_file) == []


@pytest.mark.slow
@pytest.mark.parametrize("write_file", CONTAINER_WRITERS)
def test_damaged_container_is_not_misread(tmp_path, write_file):
    path = write_file(tmp_path, CHANNELS, 1e3)
    assert find_binary_misreads(path, path.read_bytes()) == []


@pytest.mark.parametrize("suffix", [".wav", ".npy", ".tdms", ".mat"])
def test_damaged_binary_file_is_not_misread(tmp_path, suffix):
    content = encode_binary(suffix, CHANNELS["p1"])
    assert find_binary_misreads(tmp_path / f"a{suffix}", content) == []


@pytest.mark.parametrize("write_file", [write_npz, write_xlsx, write_compressed_mat])
def test_checksums_reveal_a_flipped_bit(tmp_path, write_file):
    path = write_file(tmp_path, CHANNELS, 1e3)
    assert find_misreads(path, path.read_bytes(), flip_bit, is_subset) == []


@pytest.mark.parametrize("damage", [truncate_bytes, flip_bit])
def test_damaged_gzip_is_not_misread(tmp_path, damage):
    content = gzip.compress(LAYOUTS["plain"].encode(), mtime=0)
    assert find_misreads(tmp_path / "a.csv.gz", content, damage, is_identical) == []


@pytest.mark.parametrize("damage", [truncate_bytes, flip_bit, splice_tokens])
def test_damaged_model_is_not_misread(tmp_path, model, values, damage):
    path, copy_path = tmp_path / "model.npz", tmp_path / "copy.npz"
    cluster_model = cluster_mixing(values, n_clusters=2).model
    for original, load_file in ((model, load_model), (cluster_model, load_cluster_model)):

        def read_model(path, load_file=load_file):
            load_file(path).save(copy_path)
            with np.load(copy_path) as archive:
                return Output([np.ravel(array) for array in archive.values()])

        original.save(path)
        assert find_misreads(path, path.read_bytes(), damage, is_identical, read_model) == []


@pytest.fixture
def moments_path(tmp_path, combustor, values):
    path = tmp_path / "moments.vtu"
    connect(MixingMoments(), make_series(combustor, values[:3])).mesh_moments.save(path)
    return path


@pytest.mark.parametrize("damage", [truncate_bytes, flip_bit, splice_tokens])
def test_damaged_moments_are_not_misread(moments_path, damage):
    content = moments_path.read_bytes()
    assert find_misreads(moments_path, content, damage, is_identical, read_moments_file) == []


def test_mixing_command_rejects_damaged_moments(cli, tmp_path, moments_path):
    moments_path.write_bytes(moments_path.read_bytes().replace(b'offset="0"', b'offset="9"'))
    assert "moments.vtu" in cli("mixing", moments_path, "--out", tmp_path / "out", code=2)


@pytest.mark.parametrize(
    ("modify_arrays", "message"),
    [
        (lambda a: a.pop("weight2"), "model.npz"),
        (lambda a: a.update(bias1=np.zeros(5)), "model.npz"),
        (lambda a: a.update(bias1=a["bias1"] * np.nan), "finite"),
        (lambda a: a.update(bias1=np.array([{}], object)), "model.npz"),
        (lambda a: a.update(huge=np.zeros(9_000_000)), "64 MB"),
        (
            lambda a: a.update(header=str(a["header"]).replace('"version": 1', '"version": 2')),
            "Upgrade",
        ),
    ],
)
def test_valid_archive_with_an_invalid_model_is_rejected(tmp_path, model, modify_arrays, message):
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as archive:
        arrays = dict(archive)
    modify_arrays(arrays)
    np.savez_compressed(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.npz")


# Each test below disables one safeguard, to prove that the checks above can fail.


@pytest.mark.parametrize(
    ("name", "read_file"), [("plain.csv", read_signal_file), ("scalar_p", read_probe_file)]
)
@pytest.mark.parametrize(
    ("attribute", "replacement"),
    [
        ("_is_truncated", lambda *_: False),
        ("_parse_field", lambda table, column, text, dialect: dialect.parse_number(text) or 0.0),
    ],
)
def test_check_detects_a_lenient_parser(
    tmp_path, monkeypatch, name, read_file, attribute, replacement
):
    monkeypatch.setattr(TextTable, attribute, replacement)
    assert find_text_misreads(tmp_path / name, (TEXT_FILES | PROBE_FILES)[name], read_file)


@pytest.mark.parametrize("suffix", [".wav", ".tdms"])
def test_check_detects_unreported_truncation(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(ReaderCode, "emit_for", lambda *_, **values: None)
    assert find_binary_misreads(tmp_path / f"a{suffix}", encode_binary(suffix, CHANNELS["p1"]))


def test_check_detects_an_ignored_zip_checksum(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile.ZipExtFile, "_update_crc", lambda *_: None)
    path = write_npz(tmp_path, CHANNELS, 1e3)
    assert find_misreads(path, path.read_bytes(), flip_bit, is_subset)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # The damaged values overflow.
def test_check_detects_an_ignored_moments_checksum(moments_path, monkeypatch):
    monkeypatch.setattr(moments_file, "verify_checksum", lambda *_: None)
    content = moments_path.read_bytes()
    assert find_misreads(moments_path, content, flip_bit, is_identical, read_moments_file)
