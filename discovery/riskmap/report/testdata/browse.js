// usage: node browse.js PLAYWRIGHT CHROMIUM PAGE
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const [playwright, executablePath, file] = process.argv.slice(2);

(async () => {
  const browser = await require(playwright).chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ offline: true });
    const trouble = [];
    page.on("console", (message) => trouble.push(message.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    const names = () => page.locator("tbody tr:visible td:nth-child(2) > b").allTextContents();
    const count = (text) => page.locator("#count", { hasText: text }).waitFor();

    assert.equal(await page.locator("img, a, tbody b b").count(), 0, "hostile text became markup");
    assert.equal((await names()).length, 35);
    await page.fill("[name=search]", "NOTES-17");
    assert.deepEqual(await names(), ["s17"]);
    await page.click("[type=reset]");
    await count("35 of 35");
    await page.click("#map [data-filter=reach][data-value=files]");
    await count("1 of 35");
    assert.deepEqual(await names(), ["files"]);
    await page.click("[type=reset]");
    await page.selectOption("[name=risk]", "medium");
    await page.click("th:nth-child(2)");
    assert.deepEqual((await names()).slice(0, 3), ["s0", "s1", "s2"]);
    await page.click("th:nth-child(2)");
    assert.equal((await names())[0], "s29");

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
    assert.deepEqual(trouble, []);
  } finally {
    await browser.close();
  }
})();
