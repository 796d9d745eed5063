// The timeline, by keyboard, mouse and touch.

import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, open, report, write } from "./support.js";

// Rank 0 computes for 10 ms and sleeps for 30. Rank 1 sleeps for 24 ms and computes for 16.
write("turns.txt", "0 compute 1e7\n0 sleep 0.03\n1 sleep 0.024\n1 compute 1.6e7\n");
const turns = () => report("run turns.txt -p ideal --set speed=1Gf");
const WHOLE = "0 to 40.00 ms";

const shown = (page) => page.locator("#window").innerText();
const picked = (page) => page.locator("#picked").innerText();

/** The point of the window at `share` of the timeline's width, in the lane of `rank`. */
async function point(page, rank, share) {
  const canvas = page.locator("#timeline");
  await canvas.evaluate((it) => it.scrollIntoView({ block: "center" }));
  const { x, y, width } = await canvas.boundingBox();
  return [x + width * share, y + 32 + 24 * rank];
}

test("the keyboard alone reaches each action's rank, name and length", async (t) => {
  const page = await open(t, turns());
  await page.keyboard.press("Tab");
  for (const [key, expected] of [
    ["ArrowDown", "rank 0: compute, 10.00 ms from 0"],
    ["ArrowRight", "rank 0: sleep, 30.00 ms from 10.00 ms"],
    ["ArrowDown", "rank 1: compute, 16.00 ms from 24.00 ms"],
    ["ArrowLeft", "rank 1: sleep, 24.00 ms from 0"],
    ["ArrowLeft", "rank 1: sleep, 24.00 ms from 0"],
    ["Escape", ""],
  ]) {
    await page.keyboard.press(key);
    assert.equal(await picked(page), expected);
  }
});

test("the keys work after a click on a button", async (t) => {
  const page = await open(t, turns());
  await page.getByRole("button", { name: "Zoom in" }).click();
  assert.equal(await shown(page), "10.00 ms to 30.00 ms");
  await page.keyboard.press("ArrowRight");
  assert.equal(await shown(page), "15.00 ms to 35.00 ms");
  await page.locator("button.link").first().click();
  await page.keyboard.press("Escape");
  await page.keyboard.press("+");
  assert.equal(await shown(page), "10.00 ms to 30.00 ms");
});

test("the tooltip follows the view when it moves under the mouse", async (t) => {
  const page = await open(t, turns());
  await page.locator("#timeline").focus();
  const [x, y] = await point(page, 0, 0.2);
  await nextFrames(page);
  await page.mouse.move(x, y);
  assert.match(await page.locator("#tip:visible").innerText(), /^rank 0: compute/);
  await page.keyboard.press("+");
  assert.match(await page.locator("#tip:visible").innerText(), /^rank 0: sleep/);
});

test("a drag zooms in, and a double click shows the whole run", async (t) => {
  const page = await open(t, turns());
  const [x, y] = await point(page, 0, 0.5);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 300, y);
  await page.mouse.up();
  assert.match(await shown(page), /^19\.\d+ ms to 29\.\d+ ms$/);
  await page.mouse.dblclick(x, y);
  assert.equal(await shown(page), WHOLE);
});

test("a tap names an action", async (t) => {
  const page = await open(t, turns(), PHONE);
  await page.touchscreen.tap(...(await point(page, 1, 0.9)));
  assert.equal(await page.locator("#picked:not(:empty)").innerText(), "rank 1: compute, 16.00 ms from 24.00 ms");
});

test("a finger that scrolls across the timeline does not zoom it", async (t) => {
  const page = await open(t, turns(), PHONE);
  const [x, y] = await point(page, 1, 0.5);
  await nextFrames(page);
  const [before, touch] = [await page.evaluate(() => scrollY), await page.context().newCDPSession(page)];
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
  // No finger moves quite straight.
  for (const step of [1, 2, 3, 4]) {
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: x + 12 * step, y: y - 40 * step }] });
  }
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await page.waitForFunction((start) => scrollY !== start, before);
  assert.deepEqual([await shown(page), await picked(page)], [WHOLE, ""]);
});

test("a run that is shown as averages gives them for a slice", async (t) => {
  write("many.txt", Array.from({ length: 512 }, (_, rank) => `${rank} ${rank % 2 ? "sleep 0.001" : "compute 1e6"}\n`).join(""));
  const page = await open(t, report("run many.txt -p ideal --set speed=1Gf"));
  await page.locator("#timeline").press("ArrowDown");
  assert.match(await picked(page), /^rank 0-1: compute 50 %, sleep 50 %/);
});

test("a window with no room for the timeline does not hang it", async (t) => {
  const page = await open(t, turns(), { viewport: { width: 1, height: 1 } });
  await page.setViewportSize({ width: 800, height: 600 });
  assert.equal(await page.locator("#window:not(:empty)").innerText(), WHOLE);
});

/** Lets the browser draw, and tell of a scroll. */
function nextFrames(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}
