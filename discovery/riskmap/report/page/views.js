// Each view groups uses into rows. A use is one definition on one machine, with the findings that the filters leave it.
// It has no machine outside a fleet, and no definition on a machine that has none.

const data = JSON.parse(document.getElementById("data").textContent);
const isFleet = data.machines.length > 0;
const levels = ["critical", "high", "medium", "low", "info", "waived", "ok"];
const { compare } = new Intl.Collator(undefined, { numeric: true });
data.definitions.forEach((definition, index) => { definition.index = index; });

const currentState = () => new URLSearchParams(location.hash.slice(1));
const distinct = (values) => [...new Set(values)];
const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const hasServer = (use) => use.definition?.server != null;
const machinesOf = (uses) => distinct(uses.map((use) => use.machine)).filter(Boolean);
const namesOf = (uses) => distinct(uses.map((use) => use.definition.name));
const worst = (labels) => levels.find((level) => labels.includes(level)) ?? "ok";
const riskOf = (uses) => worst(uses.flatMap((use) => use.findings).map((f) => f.label).filter((label) => label !== "waived"));

// groupBy puts a use in one group for each of its keys.
function groupBy(uses, keysOf) {
  const groups = new Map();
  for (const use of uses) {
    for (const key of keysOf(use)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(use);
    }
  }
  return groups;
}

// el makes an element. Strings among the children stay text.
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(Infinity).filter(Boolean)) element.append(child);
  return element;
}

const badge = (level) => el("span", `badge ${level}`, level);
const aside = (...children) => el("div", "aside", ...children);
const code = (text) => el("code", "", text);

// linkTo changes some of the filters, and keeps the others.
function linkTo(filters, ...children) {
  const link = el("a", "", ...children);
  const state = currentState();
  Object.entries(filters).forEach(([name, value]) => state.set(name, value));
  link.href = `#${state}`;
  return link;
}

// few shows the first items. It makes the others only when they are opened, since a fleet has thousands.
function few(items, limit, show) {
  if (items.length <= limit + 1) return items.map(show);
  const rest = el("details", "", el("summary", "", `and ${items.length - limit} more`));
  rest.addEventListener("toggle", () => rest.append(el("div", "", items.slice(limit).map(show))), { once: true });
  return [...items.slice(0, limit).map(show), rest];
}

// byMachines says on how many machines each value holds, the most common first.
function byMachines(uses, valuesOf, show = (value) => value) {
  const counts = [...groupBy(uses, valuesOf)].map(([value, own]) => ({ value, machines: machinesOf(own).length }));
  counts.sort((a, b) => b.machines - a.machines || compare(a.value, b.value));
  return few(counts, 5, ({ value, machines }) => el("div", "tally", show(value), el("span", "aside", ` on ${machines}`)));
}

function serverCell(uses) {
  const { server } = uses[0].definition;
  const title = (name) => el("div", "name", isFleet ? linkTo({ view: "version", server }, name) : name);
  return [few(namesOf(uses), 1, title), code(data.identities[server])];
}

function machinesCell(uses) {
  const machines = machinesOf(uses).sort((a, b) => compare(a.name, b.name));
  const show = (machine) => el("div", "machine", linkTo({ view: "server", machine: machine.id }, machine.name));
  const unguarded = machines.filter((machine) => machine.gate !== "enforcing").length;
  return [
    el("b", "size", counted(machines.length, "machine")),
    unguarded > 0 && aside(`${unguarded} not known to enforce`),
    few(machines, 2, show),
  ];
}

const findingKey = (finding) => `${finding.label} ${finding.rule}`;
const standing = (trust, text) => el("span", trust, text);

function findingText(finding) {
  const where = isFleet ? [] : [" · ", code(finding.where)];
  return el("div", `finding ${finding.label}`, finding.message,
    aside(`${finding.label} · ${finding.rule}`, where), el("div", "advice", finding.advice));
}

function definitionRows(uses) {
  const namesDiffer = namesOf(uses).length > 1;
  return uses.map(({ definition, findings }) => [
    badge(definition.risk),
    [
      el("div", "", definition.circumstances), code(definition.place),
      namesDiffer && aside(`as ${definition.name}`),
      aside(definition.version && `${definition.version} · `, standing(definition.trust, definition.trustText)),
    ],
    [
      definition.reachText,
      definition.roots.map((root) => aside(`root ${root}`)),
      definition.credentials.length > 0 && aside("given ", code(definition.credentials.join(", "))),
    ],
    findings.length > 0 ? findings.map(findingText) : aside("none"),
  ]);
}

function fleetCells(uses) {
  const trustOf = new Map(uses.map(({ definition }) => [definition.trustText, definition.trust]));
  const showFinding = (key) => linkTo({ view: "finding", server: uses[0].definition.server, finding: key.split(" ")[1] }, key);
  return [
    badge(riskOf(uses)),
    machinesCell(uses),
    byMachines(uses, (use) => [use.definition.trustText], (text) => standing(trustOf.get(text), text)),
    byMachines(uses, (use) => [use.definition.circumstances]),
    byMachines(uses, (use) => [use.definition.reachText]),
    byMachines(uses, (use) => use.findings.map(findingKey), showFinding),
  ];
}

function machineCells(uses) {
  const { machine } = uses[0];
  const servers = [...groupBy(uses.filter(hasServer), views.version.keys).values()];
  const show = (own) => {
    const { name, version, trust, trustText } = own[0].definition;
    const clients = distinct(own.map((use) => use.definition.circumstances)).join("; ");
    return el("div", "has", `${name} ${version} `, el("span", "aside", standing(trust, trustText), ` · ${clients}`));
  };
  const findings = [...groupBy(uses.flatMap((use) => use.findings), (finding) => [findingKey(finding)])];
  return [
    badge(riskOf(uses)),
    [el("div", machine.gate.replace(" ", "-"), machine.gate), machine.lapse && aside(machine.lapse)],
    [el("b", "size", counted(countServers(uses), "server")), few(servers, 4, show)],
    few(findings, 4, ([key, own]) => el("div", "", key, own.length > 1 && ` × ${own.length}`)),
  ];
}

const countServers = (uses) => distinct(uses.filter(hasServer).map((use) => use.definition.server)).length;
const spread = (uses) => (isFleet ? machinesOf(uses).length : uses.length);
const serverName = (uses) => namesOf(uses).sort(compare)[0];
const fleetColumns = ["Risk", "Machines", "Registry", "Clients", "Reach", "Findings"];

// A view's first column is lead, which spans the rows of its group.
const views = {
  server: {
    noun: "server",
    keys: (use) => (hasServer(use) ? [use.definition.server] : []),
    name: serverName, size: spread, risk: riskOf,
    columns: isFleet ? ["Server", ...fleetColumns] : ["Server", "Risk", "Configured in", "Reach", "Findings"],
    lead: (uses) => [serverCell(uses), isFleet && byMachines(uses, (use) => [use.definition.version].filter(Boolean))],
    rows: (uses) => (isFleet ? [fleetCells(uses)] : definitionRows(uses)),
  },
  version: {
    noun: "version",
    keys: (use) => (hasServer(use) ? [`${use.definition.server} ${use.definition.version}`] : []),
    name: (uses) => `${serverName(uses)} ${uses[0].definition.version}`, size: spread, risk: riskOf,
    columns: ["Server and version", ...fleetColumns],
    lead: (uses) => [serverCell(uses), el("div", "version", uses[0].definition.version || aside("no version"))],
    rows: (uses) => [fleetCells(uses)],
  },
  machine: {
    noun: "machine",
    keys: (use) => [use.machine],
    name: (uses) => uses[0].machine.name, size: countServers, risk: riskOf,
    columns: ["Machine", "Risk", "Gate", "Servers", "Findings"],
    lead: ([{ machine }]) => [
      el("div", "name", linkTo({ view: "server", machine: machine.id }, machine.name)),
      aside(`reported on ${machine.date}`),
      machine.id !== machine.name && code(machine.id),
    ],
    rows: (uses) => [machineCells(uses)],
  },
  finding: {
    noun: "finding",
    keys: (use) => use.findings,
    name: serverName, size: spread, risk: ([use]) => use.findings[0].label,
    columns: ["Server", "Severity", "Finding", isFleet ? "Machines" : "Client"],
    lead: (uses) => (hasServer(uses[0]) ? serverCell(uses) : uses[0].definition.name || aside("a client's settings")),
    rows: (uses) => {
      const [{ definition, findings: [finding] }] = uses;
      const context = [definition.circumstances, aside(definition.version)];
      return [[badge(finding.label), findingText(finding), isFleet ? [machinesCell(uses), aside(context)] : context]];
    },
  },
};

function groupBody(view, uses) {
  const cell = (content, column) => {
    const td = el("td", "", el("div", "", content));
    td.dataset.column = view.columns[column + 1];
    return td;
  };
  const rows = view.rows(uses).map((cells) => el("tr", "", cells.map(cell)));
  const lead = el("th", "", view.lead(uses));
  lead.scope = "rowgroup";
  lead.rowSpan = rows.length;
  rows[0].prepend(lead);
  return el("tbody", "", rows);
}

function sortedGroups(view, uses, order) {
  const groups = [...groupBy(uses, view.keys).values()].map((own) => (
    { uses: own, name: view.name(own), size: view.size(own), rank: levels.indexOf(view.risk(own)) }));
  const byName = (a, b) => compare(a.name, b.name);
  const bySize = (a, b) => b.size - a.size || byName(a, b);
  const byRisk = (a, b) => a.rank - b.rank || bySize(a, b);
  return groups.sort({ name: byName, size: bySize }[order] ?? byRisk).map((group) => group.uses);
}
