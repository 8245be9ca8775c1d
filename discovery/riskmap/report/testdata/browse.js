// usage: node browse.js PLAYWRIGHT CHROMIUM STEM CLIENT_TITLES
// Holds STEM.html to STEM.json, and then does the everyday jobs that are named after the stem.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const [playwright, executablePath, stem, encodedTitles] = process.argv.slice(2);
const titles = JSON.parse(encodedTitles);
const report = JSON.parse(fs.readFileSync(`${stem}.json`, "utf8"));
const { servers, summary, fleet } = report;

const distinct = (values) => [...new Set(values)].sort();
const words = (capabilities) => capabilities.map((c) => c.replace("-", " "));
const serverOf = (s) => s.identity ?? s.name;
const machinesOf = (rows) => distinct(rows.flatMap((s) => s.machine_ids));
const certainReach = ({ reach }) => [...words(reach.capabilities), ...(reach.known || reach.inferred.length > 0 ? [] : ["unknown"])];
const anyReach = (s) => [...certainReach(s), ...words(s.reach.inferred)];
const label = (finding) => (finding.waiver ? "waived" : finding.severity);
const allFindings = [...report.findings, ...servers.flatMap((s) => s.findings)];

// menus gives, for each menu, the choices under which a row of the report belongs.
const menus = {
  risk: (s) => [s.risk === "none" ? "ok" : s.risk],
  finding: (s) => s.findings.flatMap((f) => [label(f), f.rule]),
  registry: (s) => ({ denied: ["denied", "unapproved"], unknown: ["unreviewed", "unapproved"] }[s.trust] ?? ["allowed"]),
  client: (s) => [titles[s.client]],
  reach: (s) => [...anyReach(s), ...(s.reach.inferred.length > 0 ? ["inferred"] : [])],
  state: (s) => [s.disabled ? "off" : "on"],
};

let page;
const numbers = (text) => text.match(/\d+/g).map(Number);
const count = async () => numbers(await page.textContent("#count"));
const texts = (selector) => page.locator(selector).allInnerTexts();
const settle = () => page.evaluate(() => new Promise((done) => setTimeout(done, 20)));
const click = (selector) => page.locator(selector).first().click().then(settle);
const clear = () => page.evaluate(() => { location.hash = ""; }).then(settle);
const view = (name) => page.check(`[name=view][value=${name}]`);

async function expectRows(rows, what) {
  const shown = distinct(rows.map(serverOf)).length;
  assert.deepEqual(await count(), [shown, summary.identities, fleet ? machinesOf(rows).length : rows.length], what);
  assert.equal(await page.locator("tbody").count(), shown, what);
  assert.equal(await page.locator("tbody tr").count(), fleet ? shown : rows.length, what);
}

async function checkMenus() {
  await expectRows(servers, "no filter");
  for (const [name, choicesOf] of Object.entries(menus)) {
    for (const choice of distinct(servers.flatMap(choicesOf))) {
      await page.selectOption(`[name=${name}]`, choice);
      await expectRows(servers.filter((s) => choicesOf(s).includes(choice)), `${name} ${choice}`);
    }
    await click("#clear");
  }
}

async function checkTiles() {
  const want = Object.entries({ ...summary.findings, waived: summary.waived }).filter(([, n]) => n > 0);
  const tiles = (await texts("#tallies li")).map((text) => text.replace(/\s+/g, " ").replace(/s$/, ""));
  assert.deepEqual(tiles, want.map(([level, n]) => `${n} ${level} finding`));
  for (const [level, n] of want) {
    await click(`#tallies .${level}`);
    assert.deepEqual((await count()).slice(0, 2), [n, allFindings.length], level);
    assert.equal(await page.locator(`tbody .finding.${level}`).count(), n);
  }
  await clear();
}

// checkMap compares each path from a client to a kind of reach with the report, in both directions.
async function checkMap() {
  const edges = await page.$$eval("#map .edge", (all) => all.map((edge) => {
    const side = document.getElementById(edge.dataset.side);
    return { box: edge.dataset.box, isClient: side.matches(".client"), name: side.textContent, dashed: getComputedStyle(edge).strokeDasharray !== "none" };
  }));
  const drawn = edges.filter((from) => from.isClient).flatMap((from) => (
    edges.filter((to) => !to.isClient && to.box === from.box).map((to) => `${from.name} > ${to.name}${to.dashed ? "?" : ""}`)));
  const on = servers.filter((s) => !s.disabled);
  const real = on.flatMap((s) => [...certainReach(s), ...words(s.reach.inferred).map((w) => `${w}?`)].map((w) => `${titles[s.client]} > ${w}`));
  assert.deepEqual(distinct(drawn), distinct(real));

  for (const node of await page.locator("#map .node").all()) {
    const [name, level] = await node.locator("text").allTextContents();
    const id = await node.getAttribute("id");
    const classes = await node.getAttribute("class");
    await click(`#${id} rect`);
    if (classes.includes("side")) {
      const menu = classes.includes("client") ? "client" : "reach";
      await expectRows(on.filter((s) => menus[menu](s).includes(name)), name);
    } else if (classes.includes("shared")) {
      assert.equal((await count())[0], numbers(name)[0], name);
    } else {
      assert.equal((await count())[0], 1, name);
      assert.deepEqual(distinct(await texts("tbody .badge")), [level ?? "ok"], name);
    }
  }
  await clear();
}

async function checkKeyboardAndBack() {
  await page.reload();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.keyboard.type("no such thing");
  await expectRows([], "search");
  await page.goBack();
  await expectRows(servers, "back from a search");

  const client = titles[servers[0].client];
  await page.selectOption("[name=client]", client);
  await page.goto("about:blank");
  await page.goBack();
  assert.equal(await page.inputValue("[name=client]"), client);
  await expectRows(servers.filter((s) => titles[s.client] === client), "back from another page");
  await clear();
}

// fits fails if the page, or anything in it, is wider than the window.
async function fits(what) {
  const tooWide = await page.$$eval("html, table, td, th, li, .card", (all) => all
    .filter((e) => e.checkVisibility() && !e.closest("#spelt") && (e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth + 1))
    .map((e) => e.outerHTML.slice(0, 120)));
  assert.deepEqual(tooWide.slice(0, 3), [], what);
}

async function checkLayouts() {
  const names = await page.$$eval("[name=view]", (all) => all.map((radio) => radio.value));
  for (const [layout, width, media] of [["desk", 1280, "screen"], ["phone", 360, "screen"], ["paper", 700, "print"]]) {
    await page.setViewportSize({ width, height: 900 });
    for (const name of names) {
      await page.emulateMedia({ media: "screen" });
      await view(name);
      await page.emulateMedia({ media });
      await fits(`${layout}, by ${name}`);
      if (name === "finding") assert.equal(await page.locator("tbody .finding:visible .advice:visible").count(), allFindings.length, layout);
      if (name === "server" && !fleet) {
        assert.equal(await page.locator("tbody .advice:visible").count(), allFindings.length - report.findings.length, layout);
      }
      await page.screenshot({ path: `${stem}-${layout}-${name}.png`, fullPage: true, clip: { x: 0, y: 0, width, height: 3200 } });
    }
    assert.equal(await page.locator("#map").isVisible(), layout !== "phone");
  }
  await page.emulateMedia({ media: "screen" });
  await page.setViewportSize({ width: 1280, height: 900 });
  await clear();
}

async function openAll(scope) {
  await page.$$eval(`${scope} details`, (all) => all.forEach((details) => { details.open = true; }));
  await settle();
}

async function nothingIsGreen() {
  assert.equal(await page.locator(".ok").count(), 0);
  assert.match(await page.textContent("#origin"), /^Looked in the home folder on 2027-03-31 at 12:00 UTC$/);
}

const jobs = {
  empty: nothingIsGreen,

  async unreadable() {
    await nothingIsGreen();
    assert.match(await page.innerText("main"), /Could not be read\s+~\/\.cursor\/mcp\.json/);
  },

  async long() {
    await click("#rest");
    await expectRows(servers, "the rest");
    await page.reload();
    assert.ok(await page.locator("tbody").count() < summary.identities);
    await page.pdf({ path: `${stem}.pdf`, format: "A4" });
    await expectRows(servers, "printed");
  },

  async hostile() {
    await view("finding");
    assert.equal(await page.locator("img, b b, a:not([href^='#'])").count(), 0, "hostile text became markup");
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
  },

  async laptop() {
    await page.selectOption("[name=client]", "Cursor");
    await page.fill("[name=search]", "FILESYSTEM");
    assert.deepEqual(await texts("tbody [data-column=Reach] .aside"), ["root ~/notes holds .env"]);
    assert.deepEqual(await texts("tbody .badge"), ["ok"]);
    await clear();
    for (const { name } of servers) {
      await page.fill("[name=search]", name);
      assert.ok((await texts("tbody .name")).includes(name) || (await texts("tbody td .aside")).includes(`as ${name}`), name);
    }
    await openAll("#first");
    const secrets = allFindings.filter((f) => f.rule === "literal-secret");
    const advice = await texts("#first > ol > li:has-text('literal-secret') .advice");
    assert.deepEqual(advice.sort(), secrets.map((f) => f.fix).sort());
    assert.equal(distinct(advice).length, 3);
  },

  async fleet() {
    const nameOf = (id) => path.basename(fleet.machines.find((m) => m.id === id).file);
    await page.selectOption("[name=sort]", "size");
    const sizes = distinct(servers.map(serverOf)).map((id) => machinesOf(servers.filter((s) => serverOf(s) === id)).length);
    assert.deepEqual((await texts("tbody .size")).flatMap(numbers), sizes.sort((a, b) => b - a));

    await page.fill("[name=search]", "acme-notes");
    await openAll("tbody");
    const notes = servers.filter((s) => s.identity === "pkg:npm/acme-notes");
    assert.deepEqual((await texts("tbody .machine")).sort(), machinesOf(notes).map(nameOf).sort());
    assert.deepEqual(await texts("[data-column=Registry] .tally"), ["allowed by operator on 19", "denied on 1"]);
    await click("tbody .name a");
    assert.deepEqual(await texts("tbody .version"), ["1.0.0", "1.0.1"]);
    await page.selectOption("[name=registry]", "unapproved");
    assert.deepEqual(await texts("tbody .machine"), ["laptop-0.json"]);
    await clear();

    await view("version");
    assert.equal((await count())[0], distinct(servers.map((s) => `${s.identity} ${s.version}`)).length);

    await view("machine");
    assert.deepEqual(await count(), [200, 200]);
    await openAll("tbody");
    const listed = await page.$$eval("tbody", (all) => all.map((row) => [row.querySelector(".name").textContent, row.querySelectorAll(".has").length]));
    const rowsOf = (id) => servers.filter((s) => s.machine_ids.includes(id));
    const has = (id) => distinct(rowsOf(id).map((s) => `${s.identity} ${s.version}`)).length;
    assert.deepEqual(Object.fromEntries(listed), Object.fromEntries(fleet.machines.map(({ id }) => [nameOf(id), has(id)])));
    for (const [gate, enforcing] of [["enforcing", true], ["not enforcing", false], ["not reported", null]]) {
      await click(`#gates a:text-matches("^[0-9]+ ${gate}$")`);
      const want = fleet.machines.filter((m) => m.enforcing === enforcing).map(({ id }) => nameOf(id));
      assert.ok(want.length > 0, gate);
      assert.deepEqual((await texts("tbody .name")).sort(), want.sort());
    }
    await click("#clear");
    await click("tbody .name a:text-is('laptop-0.json')");
    const first = fleet.machines.find(({ id }) => nameOf(id) === "laptop-0.json");
    assert.deepEqual(await count(), [distinct(rowsOf(first.id).map(serverOf)).length, summary.identities, 1]);
  },
};

(async () => {
  const browser = await require(playwright).chromium.launch({ executablePath });
  try {
    page = await browser.newPage({ offline: true });
    const trouble = [];
    page.on("console", (message) => trouble.push(message.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
    await page.goto(pathToFileURL(`${stem}.html`).href);
    assert.deepEqual(trouble, []);
    if (servers.length > 0 && path.basename(stem) !== "long") {
      for (const check of [checkLayouts, checkMenus, checkTiles, checkMap, checkKeyboardAndBack]) await check();
    }
    await jobs[path.basename(stem)]();
    assert.deepEqual(trouble, []);
  } finally {
    await browser.close();
  }
})();
