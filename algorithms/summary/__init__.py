"""The wording of every diagnostic and conclusion."""
