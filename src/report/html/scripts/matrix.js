// The communication matrix.

/** @type {(bytes: number) => string} */
function formatBytes(bytes) {
  const thousands = Math.floor(Math.log10(Math.max(1, bytes)) / 3);
  const unit = ["B", "kB", "MB", "GB", "TB", "PB", "EB"][thousands];
  return `${Number((bytes / 1000 ** thousands).toPrecision(4))} ${unit}`;
}

/** @param {HTMLCanvasElement} canvas */
function showMatrix(canvas) {
  /** @type {{names: string[], labels: string[], bytes: number[][], scale: number[] | null}} */
  const { names, labels, bytes, scale } = JSON.parse(canvas.dataset.matrix ?? "");
  const widest = widestLabel(labels);
  const [left, top] = [widest + 8, 18];
  const [least, most] = (scale ?? []).map(Math.log);
  const side = () => (canvas.clientWidth - left) / names.length;
  /** Edges fall on whole pixels, or seams would show between cells. @type {(cells: number) => number} */
  const edge = (cells) => Math.round(cells * side());

  keepDrawn(() => {
    if (side() <= 0) return;
    const pen = prepare(canvas, top + edge(names.length));
    const [cold, hot] = [channels("cold"), channels("hot")];
    pen.fillStyle = colour("page");
    pen.fillRect(left, top, edge(names.length), edge(names.length));
    bytes.forEach((row, y) => row.forEach((sent, x) => {
      if (!sent) return;
      const heat = most > least ? (Math.log(sent) - least) / (most - least) : 1;
      pen.fillStyle = `rgb(${cold.map((from, at) => from + (hot[at] - from) * heat)})`;
      pen.fillRect(left + edge(x), top + edge(y), edge(x + 1) - edge(x), edge(y + 1) - edge(y));
    }));
    pen.fillStyle = colour("faint");
    pen.textAlign = "right";
    for (let row = 0; row < labels.length; row += labelStep(side(), 16)) {
      pen.fillText(labels[row], left - 5, top + (row + 0.5) * side());
    }
    pen.textAlign = "center";
    for (let column = 0; column < labels.length; column += labelStep(side(), widest + 10)) {
      const x = left + (column + 0.5) * side();
      if (x + widest / 2 <= canvas.clientWidth) pen.fillText(labels[column], x, top / 2);
    }
  });

  /** @type {(x: number, y: number) => string} */
  const describe = (x, y) => {
    const [row, column] = [y - top, x - left].map((offset) => Math.floor(offset / side()));
    const sent = bytes[row]?.[column];
    return sent === undefined ? "" : `rank ${names[row]} to ${names[column]}: ${formatBytes(sent)}`;
  };
  followPointer(canvas, describe);
  canvas.addEventListener("pointerup", (event) => showTip(describe(event.offsetX, event.offsetY), event));
}

document.querySelectorAll("canvas#matrix").forEach((canvas) => showMatrix(/** @type {HTMLCanvasElement} */ (canvas)));
