// Writes pages with the program, and opens them from their files in the Chromium that is on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const root = resolve(fileURLToPath(import.meta.url), "../../..");
const program = process.env.MPIREPLAY ?? resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/mpireplay");
/** Only a test that hangs should meet this, however busy the machine is. */
const PATIENCE = 120_000;

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

export const folder = mkdtempSync(join(tmpdir(), "mpireplay-pages-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
cpSync(join(root, "traces"), join(folder, "traces"), { recursive: true });

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  chromiumSandbox: process.getuid() !== 0,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  timeout: PATIENCE,
});
after(() => browser.close());

export function write(name, text) {
  writeFileSync(join(folder, name), text);
}

/** The standard output of a command, which must end with `status`. */
export function mpireplay(command, status = 0) {
  const result = spawnSync(program, command.split(" "), { cwd: folder, encoding: "utf8" });
  assert.equal(result.status, status, `${command}\n${result.error ?? result.stderr}`);
  return result.stdout;
}

const reports = new Map();

/** The page of a command, and what the command prints. Each is made once. */
export function report(command, status = 0) {
  if (!reports.has(command)) {
    const name = `page-${reports.size}.html`;
    const printed = mpireplay(`${command} --html ${name}`, status);
    reports.set(command, { url: pathToFileURL(join(folder, name)).href, printed });
  }
  return reports.get(command);
}

/** Opens a report until `test` ends. The test fails if a script does, or if the page fetches anything. */
export async function open(test, { url }, device = DESKTOP, beforeScripts = undefined) {
  const page = await browser.newPage(device);
  const faults = [];
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url() !== url && faults.push(`fetched ${request.url()}`));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  if (beforeScripts) await page.addInitScript(beforeScripts);
  await page.goto(url);
  return page;
}

/** The panel whose title is `title`. */
export const panel = (page, title) => page.locator("section", { has: page.getByRole("heading", { name: title, exact: true }) });

/** The cells that say something, of each row of the tables within `part`. */
export const rows = (part) =>
  part.locator("tr").evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.innerText.trim()).filter(Boolean)));

/** The facts at the top of a page, by name. */
export const facts = (page) =>
  page.locator(".facts dt").evaluateAll((all) => Object.fromEntries(all.map((name) => [name.innerText, name.nextElementSibling.innerText])));

export const LONG_NAMES = ["alpha", "beta"].map((end) => `ensemble_member_with_a_name_that_goes_on_and_on_${end}`);
write("long-names.toml", LONG_NAMES.map((name) => `[[job]]\nname = "${name}"\ntrace = "traces/ring.txt"\n`).join(""));
mpireplay("generate transpose -n 8 --steps 1 -o alltoall.txt");
mpireplay("run traces/ring.txt -p ethernet-10g --ranks-per-node 1 -o old.json");
mpireplay("run traces/ring.txt -p ethernet-10g --ranks-per-node 1 --set speed=x0.5 -o new.json");

export const NETWORK = "alltoall.txt -p ethernet-10g --ranks-per-node 1";
export const ALGORITHMS = ["rdb", "bruck", "2dmesh", "ring_light_barrier", "pair_mpi_barrier", "ring", "pair_one_barrier", "basic_linear"];

/** One page of each kind. The sweep has tables too wide for a phone, and every point of it fails a gate. */
export const SAMPLES = {
  run: () => report("run long-names.toml --max-makespan 1us", 1),
  explain: () => report("explain traces/ft-32.txt.gz -p ethernet-10g"),
  compare: () => report(`compare ${NETWORK}`),
  sweep: () => report(`sweep ${NETWORK} --vary alltoall=${ALGORITHMS.slice(0, 4)} --vary latency=1us..12us:+1us --vary speed=x1,x2 --max-makespan 1us`, 1),
  diff: () => report("diff old.json new.json"),
};
