"""Look up the diagnostics of a result by their code."""


def get_codes(diagnostics, *severities):
    return [item.code for item in diagnostics if not severities or item.severity in severities]


def get_values(result, code):
    """Return the values of the only diagnostic of ``result`` that has ``code``."""
    (values,) = (item.values for item in result.diagnostics if item.code is code)
    return values
