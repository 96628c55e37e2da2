"""h5py is optional: it has no wheel for Python 3.15."""

import pytest


def open_hdf5(path, mode, **options):
    """Open an HDF5 file, or skip the calling test if h5py is not installed."""
    return pytest.importorskip("h5py").File(path, mode, **options)
