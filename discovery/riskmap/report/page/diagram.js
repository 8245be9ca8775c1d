// Pointing at a node of the diagram lights the paths through it.

const map = document.getElementById("map");
const edges = [...document.querySelectorAll("#map .edge")];

function untrace() {
  map.classList.remove("tracing");
  map.querySelectorAll(".traced").forEach((part) => part.classList.remove("traced"));
}

function trace(node) {
  const through = new Set(edges.filter((edge) => edge.dataset.side === node.id).map((edge) => edge.dataset.box)).add(node.id);
  for (const edge of edges.filter(({ dataset }) => through.has(dataset.box))) {
    const side = document.getElementById(edge.dataset.side);
    const inSameColumn = ["client", "reach"].some((column) => side.classList.contains(column) && node.classList.contains(column));
    if (side === node || !inSameColumn) {
      [edge, side, document.getElementById(edge.dataset.box)].forEach((part) => part.classList.add("traced"));
    }
  }
  map.classList.add("tracing");
}

for (const node of document.querySelectorAll("#map .node")) {
  node.addEventListener("mouseenter", () => trace(node));
  node.addEventListener("mouseleave", untrace);
}
