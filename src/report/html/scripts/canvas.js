// What the timeline and the matrix share.
/* exported channels, prepare, keepDrawn, followPointer, labelStep, widestLabel, formatTime */

const LABEL_FONT = "11px system-ui, sans-serif";

const isPrinting = () => document.documentElement.classList.contains("printing");
/** A canvas's pixels for each of the page's. Paper shows more than a screen does. */
const pixelRatio = () => (isPrinting() ? Math.max(2, devicePixelRatio) : devicePixelRatio);

/** A colour of the style sheet, as `#rrggbb`. @type {(name: string) => string} */
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** @type {(name: string) => number[]} */
const channels = (name) => [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));

/**
 * Clears a canvas and gives it `height`, for drawing in CSS pixels at the screen's sharpness.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 * @returns {CanvasRenderingContext2D}
 */
function prepare(canvas, height) {
  // The style sheet sets no height, so the drawing keeps its shape on paper of any width.
  canvas.width = Math.round(canvas.clientWidth * pixelRatio());
  canvas.height = Math.round(height * pixelRatio());
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(pixelRatio(), pixelRatio());
  pen.font = LABEL_FONT;
  pen.textBaseline = "middle";
  return pen;
}

/**
 * Draws now, and whenever the page's width or colours change, as they do for print.
 * @param {() => void} draw
 */
function keepDrawn(draw) {
  addEventListener("resize", draw);
  for (const type of ["beforeprint", "afterprint"]) {
    addEventListener(type, () => {
      document.documentElement.classList.toggle("printing", type === "beforeprint");
      draw();
    });
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}

/**
 * Shows what `describe` says of the point under the mouse.
 * @param {HTMLElement} element
 * @param {(x: number, y: number) => string} describe
 * @returns {() => void} What to call when something else has come under that point.
 */
function followPointer(element, describe) {
  /** @type {PointerEvent | null} */
  let pointer = null;
  const refresh = () => {
    if (!pointer) return;
    const { left, top } = element.getBoundingClientRect();
    showTip(describe(pointer.clientX - left, pointer.clientY - top), pointer);
  };
  element.addEventListener("pointermove", (event) => {
    pointer = event.pointerType === "touch" ? null : event;
    refresh();
  });
  element.addEventListener("pointerleave", (event) => {
    if (pointer) showTip("", event);
    pointer = null;
  });
  return refresh;
}

/** In pixels. @type {(labels: string[]) => number} */
function widestLabel(labels) {
  const pen = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  pen.font = LABEL_FONT;
  return Math.ceil(Math.max(...labels.map((label) => pen.measureText(label).width)));
}

/**
 * The least power of two that makes labels `gap` apart, for things that are `size` apart.
 * @type {(size: number, gap: number) => number}
 */
const labelStep = (size, gap) => 2 ** Math.max(0, Math.ceil(Math.log2(gap / size)));

/**
 * Seconds in a fitting unit, with the digits to tell apart times that differ by `step`.
 * @param {number} seconds
 * @param {number} [step]
 * @returns {string}
 */
function formatTime(seconds, step = seconds / 1000) {
  if (seconds <= 0) return "0";
  const thousands = Math.min(3, Math.max(0, Math.ceil(-Math.log10(seconds) / 3 - 1e-9)));
  const scale = 1000 ** thousands;
  const decimals = Math.min(12, Math.max(0, Math.ceil(-Math.log10(step * scale) - 1e-9)));
  return `${(seconds * scale).toFixed(decimals)} ${["s", "ms", "us", "ns"][thousands]}`;
}
