"""The data of the HTML reports. `cli/templates` lays them out, and the browser draws them."""
