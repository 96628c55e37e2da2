"""File formats: readers that return a `Recording` or a mesh, and writers."""
