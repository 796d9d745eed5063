// How the pages look on a phone, on a desktop and on paper.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { DESKTOP, LONG_NAMES, PHONE, SAMPLES, folder, open, panel } from "./support.js";

/** Runs in the page: the text that is cut, too small to read or under other text, and the figures that are broken. */
function unreadableText() {
  const faults = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const [{ data, parentElement: element }, range] = [walker.currentNode, document.createRange()];
    if (!data.trim() || !element.checkVisibility()) continue;
    range.selectNode(walker.currentNode);
    const [box, frame] = [range.getBoundingClientRect(), element.closest("section, main").getBoundingClientRect()];
    if (box.left < frame.left || box.right > frame.right) faults.push(`cut: ${data}`);
    if (box.height < 12) faults.push(`small: ${data}`);
    if (element.closest("td.number") && range.getClientRects().length > 1) faults.push(`broken: ${data}`);
  }
  for (const plot of document.querySelectorAll(".plot")) {
    const labels = [...plot.querySelectorAll(".value")].filter((label) => label.checkVisibility());
    const boxes = labels.map((label) => label.getBoundingClientRect());
    boxes.slice(1).forEach((box, place) => box.left < boxes[place].right && faults.push(`overlaid: ${labels[place].innerText}`));
  }
  return faults;
}

for (const [kind, sample] of Object.entries(SAMPLES)) {
  test(`all of the page of ${kind} can be read at 390 px and on wider screens`, async (t) => {
    const page = await open(t, sample(), PHONE);
    for (const width of [390, 700, 960, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      assert.deepEqual(await page.evaluate(unreadableText), [], `at ${width} px`);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    }
  });
}

/** Runs before the page's scripts, and keeps the texts that each canvas was last given. */
function noteCanvasTexts() {
  const { fillText, scale } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.scale = function (...factors) {
    this.canvas.texts = [];
    scale.apply(this, factors);
  };
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y, squeezedTo = Infinity) {
    const { width } = this.measureText(text);
    const left = x - width * { start: 0, left: 0, center: 0.5, right: 1 }[this.textAlign];
    this.canvas.texts.push({ text, left, right: left + width, y, isSqueezed: width > squeezedTo });
    fillText.call(this, text, x, y);
  };
}

test("jobs with long names have readable labels, and a key to them", async (t) => {
  const page = await open(t, SAMPLES.run(), PHONE, noteCanvasTexts);
  for (const title of ["Timeline", "Communication matrix"]) {
    const { texts, width } = await panel(page, title).locator("canvas").evaluate((it) => ({ texts: it.texts, width: it.clientWidth }));
    assert.deepEqual(texts.filter(({ isSqueezed, left, right }) => isSqueezed || left < 0 || right > width), []);
    const overlap = (a, b) => a !== b && Math.abs(a.y - b.y) < 10 && a.left < b.right && b.left < a.right;
    assert.deepEqual(texts.filter((a) => texts.some((b) => overlap(a, b))), []);
    assert.ok(["#1/0", "#2/0"].every((label) => texts.some(({ text }) => text === label)));
    assert.ok((await panel(page, title).innerText()).includes(`#1 is ${LONG_NAMES[0]}. #2 is ${LONG_NAMES[1]}.`));
  }
});

/** Prints a page as browsers do unless told otherwise, which is without backgrounds. */
async function print(page, name) {
  const path = join(folder, `${name}.pdf`);
  await page.pdf({ path, format: "A4", printBackground: false, margin: { top: "1cm", right: "1cm", bottom: "1cm", left: "1cm" } });
  return path;
}

const read = (tool, ...options) => execFileSync(tool, options, { maxBuffer: 1 << 28 });

/** How often each colour is on the paper, by its red, green and blue bytes. */
function inkCounter(pdf) {
  const pixels = read("pdftoppm", "-r", "48", pdf);
  return (colour) => {
    // Three pixels in a row are a patch of the colour, and no chance blend at an edge.
    const patch = Buffer.from(colour.repeat(3), "hex");
    let count = 0;
    for (let at = pixels.indexOf(patch); at >= 0; at = pixels.indexOf(patch, at + patch.length)) count++;
    return count;
  };
}

test("paper has the bars, the swatches and the timeline in light colours, even from a dark screen", async (t) => {
  const page = await open(t, SAMPLES.explain(), { ...DESKTOP, colorScheme: "dark" });
  const ink = inkCounter(await print(page, "colours"));
  // Only bars are green, and in this run only the legend has the grey of sleep.
  assert.ok(ink("4cae73") > 100 && ink("b4bac3") > 0);
  // The matrix is a canvas, and nothing else has so much of the scale's hot end.
  assert.ok(ink("12407e") > 1000);
  assert.deepEqual([ink("1a1e24"), ink("3672b8")], [0, 0]);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(17, 20, 24)");
});

test("paper has a heatmap's colours", async (t) => {
  const ink = inkCounter(await print(await open(t, SAMPLES.sweep()), "heatmap"));
  assert.ok(ink("dcebf9") > 20 && ink("12407e") > 20);
});

for (const [kind, sample] of Object.entries(SAMPLES)) {
  test(`on paper, ${kind} has every figure, and no heading parts from what it heads`, async (t) => {
    const page = await open(t, sample());
    // The spaces of a PDF are guessed from the distances between its letters.
    const unspaced = (text) => text.replace(/[ \u00a0]/g, "");
    const texts = async (selector) => (await page.locator(selector).allInnerTexts()).map(unspaced);
    const [figures, headings] = [await texts("td.number"), await texts("h2")];
    const text = unspaced(read("pdftotext", "-layout", await print(page, kind), "-").toString());
    assert.ok(figures.length > 10);
    const times = (figure) => figures.filter((other) => other === figure).length;
    assert.deepEqual([...new Set(figures)].filter((figure) => figure && text.split(figure).length - 1 < times(figure)), []);
    const lastLines = text.split("\f").map((sheet) => sheet.trim().split("\n").at(-1).trim());
    assert.deepEqual(lastLines.filter((line) => headings.includes(line)), []);
    // A browser shrinks a page that is too wide for the paper, so the width is checked apart.
    await page.emulateMedia({ media: "print" });
    await page.setViewportSize({ width: 718, height: 1047 });
    assert.deepEqual(await page.evaluate(unreadableText), []);
  });
}
