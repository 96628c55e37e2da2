"""A ring of sensors: its spatial modes, what travels round it, and the cells."""
