// What the pages say.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ALGORITHMS, NETWORK, PHONE, SAMPLES, facts, mpireplay, open, panel, report, rows, write } from "./support.js";

// At 1 Gflop/s, rank 0 computes for 2 ms and rank 1 for 4 ms.
write("uneven.txt", "0 compute 2e6\n1 compute 4e6\n");
write("single.txt", "0 compute 2e6\n");
write("machine.toml", "nodes = 2\n[node]\ncores = 1\nspeed = '1Gf'\n[network]\nbandwidth = '1GBps'\nlatency = '1us'\n");
// Two jobs share one core, so each takes twice as long as it would alone.
write("rivals.toml", ["red", "blue"].map((name) => `[[job]]\nname = '${name}'\ntrace = 'single.txt'\nhosts = ['node-0']\n`).join(""));

for (const command of ["run", "explain"]) {
  test(`${command} shows the jobs, with their time alone and their slowdown`, async (t) => {
    const page = await open(t, report(`${command} rivals.toml -p machine.toml`));
    assert.deepEqual(await rows(panel(page, "Jobs")), [
      ["job", "ranks", "start", "makespan", "alone", "slowdown"],
      ["red", "1", "0 s", "4.000 ms", "2.000 ms", "2.000x"],
      ["blue", "1", "0 s", "4.000 ms", "2.000 ms", "2.000x"],
    ]);
  });
}

test("run shows the slowest ranks, with their host and finish", async (t) => {
  const page = await open(t, report("run uneven.txt -p machine.toml"));
  assert.deepEqual((await rows(panel(page, "Slowest ranks"))).map((row) => row.slice(0, 3)), [
    ["rank", "host", "finish"],
    ["1", "node-1", "4.000 ms"],
    ["0", "node-0", "2.000 ms"],
  ]);
});

for (const kind of ["run", "explain", "compare", "diff"]) {
  test(`the page of ${kind} has every row that the terminal has`, async (t) => {
    const shown = (await rows(await open(t, SAMPLES[kind]()))).map((row) => row.join("|"));
    const lines = SAMPLES[kind]().printed.replaceAll("█", "").split("\n").filter((line) => /^ {2}.*\S {2,}\S/.test(line));
    assert.ok(lines.length >= 5);
    for (const line of lines) assert.ok(shown.includes(line.trim().split(/ {2,}/).join("|")), line);
  });
}

for (const command of ["run", "explain", "compare", "sweep --vary speed=x1,x2"]) {
  test(`${command} says what made it`, async (t) => {
    const options = "-p ethernet-10g --ranks-per-node 4 --map cyclic --set alltoall=rdb --set contention=off";
    const said = await facts(await open(t, report(`${command} alltoall.txt ${options}`)));
    assert.match(said.Trace, /^alltoall.txt: 8 ranks/);
    assert.match(said.Platform, /^ethernet-10g/);
    assert.equal(said.Placement, "8 ranks on 2 nodes");
    assert.equal(said.MPI, JSON.parse(mpireplay(`run alltoall.txt ${options} --format json`)).setup.mpi);
    for (const setting of ["map=cyclic", "alltoall=rdb", "contention=off"]) assert.ok(said.Settings.includes(setting), said.Settings);
  });
}

test("a failed gate is in the first screen, and a passed one is not called failed", async (t) => {
  const failed = panel(await open(t, report("run uneven.txt -p machine.toml --max-makespan 1ms", 1), PHONE), "Failed gates");
  assert.match(await failed.innerText(), /4.000 ms is 3.000 ms .* over the limit of 1.000 ms/);
  assert.ok((await failed.boundingBox()).y < 700);
  const page = await open(t, report("run uneven.txt -p machine.toml --max-makespan 5ms"));
  assert.deepEqual([await panel(page, "Failed gates").count(), await panel(page, "Passed gates").count()], [0, 1]);
});

test("a heatmap marks the points that fail a gate, and no others", async (t) => {
  const page = await open(t, report("sweep uneven.txt -p machine.toml --vary speed=x1,x2,x4 --vary latency=x1,x2 --max-makespan 3ms", 1));
  const heatmap = panel(page, "Makespan by speed and latency");
  assert.deepEqual((await rows(heatmap)).slice(1), [
    ["x1", "FAIL 4.000 ms", "FAIL 4.000 ms"],
    ["x2", "2.000 ms", "2.000 ms"],
    ["x4", "1.000 ms", "1.000 ms"],
  ]);
  assert.equal(await panel(page, "Makespan by speed").locator(".dot.failed").count(), 2);
});

test("a sweep of eight algorithms has a curve and a label for each, and its dots name their series", async (t) => {
  const page = await open(t, report(`sweep ${NETWORK} --vary alltoall=${ALGORITHMS} --vary latency=1us,2us,4us`), PHONE);
  const curves = panel(page, "Makespan by latency");
  assert.deepEqual((await curves.locator(".legend li").allInnerTexts()).sort(), ALGORITHMS.map((name) => `alltoall=${name}`).sort());
  assert.equal(await curves.locator("path[class^=series]").count(), 8);
  assert.deepEqual(await panel(page, "Makespan by alltoall").locator(".name:visible").allInnerTexts(), ALGORITHMS);
  await curves.locator(".dot.series-0").first().tap();
  assert.equal(await page.locator("#tip:visible").innerText(), (await facts(page)).Fastest);
});

test("of more series than a chart has colours for, the fastest is drawn", async (t) => {
  // An even sample of ten of these values would leave out the sixth.
  const speeds = "x1,x2,x3,x4,x5,x40,x7,x8,x9,x10,x11,x12,x13,x14,x15,x16,x17,x18,x19";
  const page = await open(t, report(`sweep uneven.txt -p machine.toml --vary speed=${speeds} --vary latency=x1,x2`));
  const names = await panel(page, "Makespan by latency").locator(".legend li").allInnerTexts();
  assert.deepEqual([names.length, names[0]], [10, "speed=x40"]);
});

test("a sweep lists every point, with its distance from the best", async (t) => {
  const page = await open(t, report("sweep uneven.txt -p machine.toml --vary speed=x1..x40:+1"));
  const [header, ...points] = await rows(panel(page, "Every point, from the fastest"));
  assert.deepEqual(header.slice(0, 3), ["speed", "makespan", "vs fastest"]);
  const speeds = Array.from({ length: 40 }, (_, place) => 40 - place);
  assert.deepEqual(points.map(([speed]) => speed), speeds.map((speed) => `x${speed}`));
  assert.deepEqual([points[0][2], points[20][2], points[39][2]], ["1.000x", "2.000x", "40.000x"]);
});

test("diff has a page", async (t) => {
  mpireplay("run uneven.txt -p machine.toml -o before.json");
  mpireplay("run uneven.txt -p machine.toml --set speed=x0.5 -o after.json");
  const page = await open(t, report("diff before.json after.json"));
  const said = await facts(page);
  assert.match(said.Makespan, /^4.000 ms to 8.000 ms: \+4.000 ms, \+100.00 %/);
  assert.equal(said.Trace, "uneven.txt: 2 ranks");
  assert.deepEqual((await rows(panel(page, "Conditions that differ"))).find(([name]) => name === "speed"), ["speed", "not set", "x0.5"]);
});
