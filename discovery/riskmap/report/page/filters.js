// The address holds the view and the filters, so that Back, reloading and sharing a link all give the same table.

const form = document.getElementById("filters");
const table = document.querySelector("table");
// A browser takes seconds to lay out thousands of rows, which is too long for each key that is typed.
const firstRows = 250;
const showRest = document.getElementById("rest");
const boxes = [...document.querySelectorAll("#map [data-definitions]")].map((node) => (
  { label: node.querySelector(".label").textContent, definitions: new Set(node.dataset.definitions.trim().split(" ").map(Number)) }));

const allUses = data.definitions.flatMap((definition) => {
  const machines = isFleet ? definition.machines.map((index) => data.machines[index]) : [null];
  return machines.map((machine) => ({ definition, machine, findings: definition.findings }));
}).concat(data.machines.map((machine) => ({ machine, findings: [] })));

const ofServer = (valuesOf) => (use) => (hasServer(use) ? valuesOf(use.definition) : []);

// facets gives, for each menu, the choices that a use matches.
const facets = {
  risk: ofServer((d) => [d.risk]),
  finding: (use) => use.findings.flatMap((finding) => [finding.label, finding.rule]),
  registry: ofServer((d) => (d.trust === "allowed" ? [d.trust] : [d.trust, "unapproved"])),
  client: ofServer((d) => [d.client]),
  reach: ofServer((d) => (d.inferred.length > 0 ? [...d.reach, ...d.inferred, "inferred"] : d.reach)),
  state: ofServer((d) => [d.off ? "off" : "on"]),
  ...(isFleet && { gate: (use) => [use.machine.gate] }),
};

// picks are the filters that only a link sets.
const picks = {
  box: { label: (n) => boxes[n]?.label, holds: (use, n) => boxes[n]?.definitions.has(use.definition?.index) },
  server: { label: (n) => data.identities[n], holds: (use, n) => String(use.definition?.server) === n },
  machine: { label: (id) => data.machines.find((m) => m.id === id)?.name, holds: (use, id) => use.machine?.id === id },
};

// searched is the text of each definition, finding and machine, in lower case.
const searched = new Map();
const remember = (thing, ...texts) => searched.set(thing, texts.flat().join("\n").toLowerCase());
data.machines.forEach((m) => remember(m, m.name, m.id, m.lapse));
for (const d of data.definitions) {
  remember(d, data.identities[d.server], d.name, d.version, d.place, d.circumstances, d.trustText, d.reachText, d.roots, d.credentials);
  d.findings.forEach((f) => remember(f, f.rule, f.message, isFleet ? "" : f.where));
}

function matcher(state) {
  const words = (state.get("search") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const mentions = (use, word) => [use.definition, use.machine, ...use.findings].some((thing) => searched.get(thing)?.includes(word));
  const chosen = (filters) => Object.entries(filters).filter(([name]) => state.has(name));
  const tests = [
    ...chosen(facets).map(([name, valuesOf]) => (use) => valuesOf(use).includes(state.get(name))),
    ...chosen(picks).map(([name, pick]) => (use) => pick.holds(use, state.get(name))),
    ...words.map((word) => (use) => mentions(use, word)),
  ];
  return (use) => tests.every((test) => test(use));
}

function showCount(view, uses, groups) {
  const shown = groups.flat();
  const parts = [`${groups.length} of ${counted(groupBy(uses, view.keys).size, view.noun)}`];
  if (isFleet && view !== views.machine) parts.push(`on ${counted(machinesOf(shown).length, "machine")}`);
  if (!isFleet && view === views.server) parts.push(`in ${counted(shown.length, "definition")}`);
  document.getElementById("count").value = parts.join(", ");
}

// showChosen names each filter that is set, as a link that takes it off. On paper it is all that says so.
function showChosen(state) {
  const chips = [...state].filter(([name]) => name !== "view" && name !== "sort").map(([name, value]) => {
    const without = new URLSearchParams(state);
    without.delete(name);
    const chip = el("a", "chip", `${name}: ${picks[name]?.label(value) ?? value}`);
    chip.href = `#${without}`;
    return chip;
  });
  document.getElementById("chosen").replaceChildren(...chips);
}

function render() {
  const state = currentState();
  form.reset();
  for (const [name, value] of state) {
    const control = form.elements.namedItem(name);
    if (control) control.value = value;
  }
  renderTable(state);
}

function renderTable(state) {
  const view = views[form.elements.view.value];
  const oneFindingEach = (use) => use.findings.map((finding) => ({ ...use, findings: [finding] }));
  const uses = view === views.finding ? allUses.flatMap(oneFindingEach) : allUses;
  const groups = sortedGroups(view, uses.filter(matcher(state)), state.get("sort"));
  table.dataset.view = form.elements.view.value;
  table.replaceChildren(el("thead", "", el("tr", "", view.columns.map((column) => el("th", "", column)))));
  const append = (some) => some.forEach((own) => table.append(groupBody(view, own)));
  append(groups.slice(0, firstRows));
  showRest.hidden = groups.length <= firstRows;
  showRest.textContent = `Show the other ${groups.length - firstRows}`;
  showRest.onclick = () => {
    if (!showRest.hidden) append(groups.slice(firstRows));
    showRest.hidden = true;
  };
  showCount(view, uses, groups);
  showChosen(state);
}

for (const [name, valuesOf] of Object.entries(facets)) {
  const rank = (value) => (levels.includes(value) ? levels.indexOf(value) : levels.length);
  const values = distinct(allUses.flatMap(valuesOf)).sort((a, b) => rank(a) - rank(b) || compare(a, b));
  form.elements[name].append(...values.map((value) => new Option(value)));
}

form.addEventListener("input", ({ target }) => {
  const state = currentState();
  // One search is one step back, however many keys it took.
  const goesOnTyping = target.name === "search" && state.has("search");
  if (target.value) state.set(target.name, target.value);
  else state.delete(target.name);
  history[goesOnTyping ? "replaceState" : "pushState"](null, "", `#${state}`);
  renderTable(state);
});
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("clear").addEventListener("click", () => { location.hash = `view=${form.elements.view.value}`; });
document.getElementById("skip").addEventListener("click", () => form.elements.search.focus());
document.addEventListener("click", ({ target }) => {
  if (target.closest("a")) setTimeout(() => document.getElementById("list").scrollIntoView());
});
addEventListener("beforeprint", () => showRest.click());
addEventListener("hashchange", render);
render();
