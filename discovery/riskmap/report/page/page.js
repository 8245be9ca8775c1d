"use strict";

function setUpFilters(form, rows) {
  const keys = (row, name) => row.dataset[name].split("|").filter(Boolean);
  for (const name of ["client", "reach"]) {
    const values = new Set(rows.flatMap((row) => keys(row, name)));
    form.elements[name].append(...[...values].sort().map((value) => new Option(value)));
  }
  const texts = rows.map((row) => row.textContent.toLowerCase());
  const apply = () => {
    const words = form.elements.search.value.toLowerCase().split(/\s+/);
    const chosen = ["risk", "client", "reach"].filter((name) => form.elements[name].value);
    rows.forEach((row, i) => {
      row.hidden = !words.every((word) => texts[i].includes(word)) ||
        !chosen.every((name) => keys(row, name).includes(form.elements[name].value));
    });
    const shown = rows.filter((row) => !row.hidden).length;
    document.getElementById("count").value = `${shown} of ${rows.length}`;
  };
  form.addEventListener("input", apply);
  form.addEventListener("reset", () => setTimeout(apply));
  form.addEventListener("submit", (event) => event.preventDefault());
  apply();
}

function setUpSorting(table, rows) {
  const heads = [...table.tHead.rows[0].cells];
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const direction = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const keyed = rows.map((row) => [row.cells[column].dataset.order ?? row.cells[column].textContent, row]);
    keyed.sort(([a], [b]) => direction * compare(a, b));
    table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
  }));
}

function setUpMap(map, form) {
  const edges = [...map.querySelectorAll(".edge")];
  const clear = () => {
    map.classList.remove("tracing");
    map.querySelectorAll(".traced").forEach((part) => part.classList.remove("traced"));
  };
  const trace = (node) => {
    clear();
    const servers = new Set(edges.filter((edge) => edge.dataset.side === node.id).map((edge) => edge.dataset.server)).add(node.id);
    for (const edge of edges.filter((edge) => servers.has(edge.dataset.server))) {
      const side = document.getElementById(edge.dataset.side);
      if (side === node || side.dataset.filter !== node.dataset.filter) {
        [edge, side, document.getElementById(edge.dataset.server)].forEach((part) => part.classList.add("traced"));
      }
    }
    map.classList.add("tracing");
  };
  const choose = (node) => {
    form.reset();
    form.elements[node.dataset.filter].value = node.dataset.value;
    document.getElementById("servers").scrollIntoView();
  };
  for (const node of map.querySelectorAll(".node")) {
    ["mouseenter", "focus"].forEach((type) => node.addEventListener(type, () => trace(node)));
    ["mouseleave", "blur"].forEach((type) => node.addEventListener(type, clear));
    node.addEventListener("click", () => choose(node));
    node.addEventListener("keydown", (event) => event.key === "Enter" && choose(node));
  }
}

const table = document.querySelector("table");
if (table) {
  const form = document.getElementById("filters");
  const rows = [...table.tBodies[0].rows];
  setUpFilters(form, rows);
  setUpSorting(table, rows);
  setUpMap(document.getElementById("map"), form);
}
