// The comparison: a map of each design.

const maps = new Maps([...document.querySelectorAll(".design-map")], data.mapSets);
getElement("layer").value = "Mean fuel";
drawFunctions.set(maps.targets[0], () => maps.draw());
