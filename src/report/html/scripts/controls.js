// The buttons, keys and gestures of the timeline.

/** A pointer that moves no more than so many pixels sideways picks, and does not zoom. */
const CLICK_SLACK = 8;

/** Picks an action or nothing, and says which under the timeline. @type {(view: Timeline, spot: Spot | null) => void} */
function pick(view, spot) {
  view.picked = spot;
  byId("picked").textContent = view.describe(spot);
  view.draw();
}

/** Picks an action, and moves the view to it if it is out of sight. @type {(view: Timeline, spot: Spot) => void} */
function goTo(view, spot) {
  const [start, end] = view.extent(spot);
  if (end <= view.from || start >= view.from + view.length) view.show(start - view.length / 2, view.length);
  pick(view, spot);
}

/**
 * Picks what the next lane that has actions, below (1) or above (-1), does at the same time.
 * @type {(view: Timeline, direction: number) => void}
 */
function stepLane(view, direction) {
  const [start, end] = view.picked ? view.extent(view.picked) : [view.from, view.from];
  const middle = (Math.max(start, view.from) + Math.min(end, view.from + view.length)) / 2;
  const outside = direction > 0 ? -1 : view.lanes.length;
  for (let lane = (view.picked?.lane ?? outside) + direction; view.lanes[lane]; lane += direction) {
    const { edges } = view.lanes[lane];
    if (edges.length < 2) continue;
    goTo(view, { lane, piece: Math.max(0, Math.min(edges.length - 2, pieceAt(edges, middle))) });
    return;
  }
}

/** Moves the view later (1) or earlier (-1). @type {(view: Timeline, direction: number) => void} */
const pan = (view, direction) => view.show(view.from + (direction * view.length) / 4, view.length);

/** Picks the next (1) or former (-1) action, or pans if none is picked. @type {(view: Timeline, direction: number) => void} */
function stepTime(view, direction) {
  if (!view.picked) return pan(view, direction);
  const [lane, piece] = [view.picked.lane, view.picked.piece + direction];
  if (piece >= 0 && piece + 1 < view.lanes[lane].edges.length) goTo(view, { lane, piece });
}

/** Zooms about the picked action if it is in sight. @type {(view: Timeline, factor: number) => void} */
function zoom(view, factor) {
  if (!view.picked) return view.zoom(factor);
  const [start, end] = view.extent(view.picked);
  const middle = (start + end) / 2;
  if (middle > view.from && middle < view.from + view.length) view.zoom(factor, middle);
  else view.zoom(factor);
}

/** @param {Timeline} view */
function showAll(view) {
  view.show(0, view.data.ticks);
  pick(view, null);
}

/** @param {Timeline} view */
function bindKeys(view) {
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => stepTime(view, -1),
    ArrowRight: () => stepTime(view, 1),
    ArrowUp: () => stepLane(view, -1),
    ArrowDown: () => stepLane(view, 1),
    "+": () => zoom(view, 0.5),
    "=": () => zoom(view, 0.5),
    "-": () => zoom(view, 2),
    Escape: () => showAll(view),
  };
  // The whole panel listens, so the keys work from its buttons too.
  view.canvas.closest("section")?.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}

/** @param {Timeline} view */
function bindButtons(view) {
  /** @type {Record<string, () => void>} */
  const commands = {
    earlier: () => pan(view, -1),
    later: () => pan(view, 1),
    in: () => zoom(view, 0.5),
    out: () => zoom(view, 2),
    all: () => showAll(view),
  };
  for (const button of document.querySelectorAll("button")) {
    const { command, start, length } = button.dataset;
    button.addEventListener("click", () => {
      if (command) {
        commands[command]();
        // Safari does not focus a button that is clicked.
        button.focus();
        return;
      }
      const [from, ticks] = [start, length].map((seconds) => Number(seconds) / view.seconds(1));
      view.show(from - ticks / 2, 2 * ticks);
      view.canvas.scrollIntoView({ block: "center" });
      view.canvas.focus({ preventScroll: true });
    });
  }
  byId("path").addEventListener("change", () => view.draw());
}

/** @param {Timeline} view */
function bindPointer(view) {
  const canvas = view.canvas;
  const within = (/** @type {PointerEvent} */ event) => Math.max(view.left, Math.min(canvas.clientWidth, event.offsetX));
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    view.selection = [within(event), within(event)];
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!view.selection) return;
    view.selection[1] = within(event);
    view.draw();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!view.selection) return;
    const [left, right] = view.selection.sort((a, b) => a - b);
    view.selection = null;
    if (right - left > CLICK_SLACK) view.show(view.tick(left), view.tick(right) - view.tick(left));
    else pick(view, view.spotAt(event.offsetX, event.offsetY));
  });
  // The browser cancels a touch that turns out to be a scroll, which must leave the view alone.
  canvas.addEventListener("pointercancel", () => {
    view.selection = null;
    view.draw();
  });
  canvas.addEventListener("dblclick", () => showAll(view));
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) view.zoom(2 ** (event.deltaY / 200), view.tick(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.show(view.tick(view.left + event.deltaX), view.length);
    else return;
    event.preventDefault();
  }, { passive: false });
  view.onDraw = followPointer(canvas, (x, y) => (view.selection ? "" : view.describe(view.spotAt(x, y))));
}

for (const canvas of document.querySelectorAll("canvas#timeline")) {
  const view = new Timeline(/** @type {HTMLCanvasElement} */ (canvas));
  bindKeys(view);
  bindButtons(view);
  bindPointer(view);
  keepDrawn(() => view.draw());
}
