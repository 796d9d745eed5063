// The drawing of the timeline. A column of pixels stacks the shares of what happens within it, so
// that actions far shorter than a pixel still count for what they are.
/* exported Timeline */

/** An action, or a slice of time, by its lane and its place there. @typedef {{lane: number, piece: number}} Spot */

const AXIS_HEIGHT = 20;
/** With more stretches of the path in view, the lines between lanes would hide the lanes. */
const MOST_JOINED = 400;

class Timeline {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    /** @type {TimelineData} */
    this.data = JSON.parse(canvas.dataset.timeline ?? "");
    this.lanes = readLanes(this.data);
    this.path = readPath(this.data.path);
    this.laneHeight = Math.max(2, Math.min(24, Math.floor(420 / this.lanes.length)));
    this.left = widestLabel(this.data.labels) + 8;
    this.from = 0;
    this.length = this.data.ticks;
    this.shortest = this.data.spans ? 200 : 8 * this.lanes[0].edges[1];
    /** The ends of a drag, in pixels. @type {number[] | null} */
    this.selection = null;
    /** What the keys, a click or a tap have picked. @type {Spot | null} */
    this.picked = null;
    /** Called after each drawing. */
    this.onDraw = () => {};
  }

  get width() { return this.canvas.clientWidth - this.left; }
  /** @param {number} tick */
  x(tick) { return this.left + ((tick - this.from) / this.length) * this.width; }
  /** @param {number} x */
  tick(x) { return this.from + ((x - this.left) / this.width) * this.length; }
  /** The top of a lane. @param {number} lane */
  y(lane) { return AXIS_HEIGHT + lane * this.laneHeight; }
  /** @param {number} ticks */
  seconds(ticks) { return (ticks / this.data.ticks) * this.data.makespan; }
  /** A date, as precise as a pixel. @param {number} tick */
  date(tick) { return formatTime(this.seconds(tick), this.seconds(this.length) / 1000); }

  /** Shows `length` ticks from `from`, as far as the run allows. @param {number} from @param {number} length */
  show(from, length) {
    this.length = Math.min(this.data.ticks, Math.max(this.shortest, length));
    this.from = Math.max(0, Math.min(this.data.ticks - this.length, from + (length - this.length) / 2));
    this.draw();
  }

  /** @param {number} factor On the length. @param {number} anchor The tick that stays where it is. */
  zoom(factor, anchor = this.from + this.length / 2) {
    const bounded = Math.max(factor, this.shortest / this.length);
    this.show(anchor - (anchor - this.from) * bounded, this.length * bounded);
  }

  /** Visits the pieces in view. @param {Lane} lane @param {(piece: number, left: number, right: number) => void} visit */
  forEachPiece({ edges }, visit) {
    const [end, scale] = [this.from + this.length, this.width / this.length];
    for (let piece = Math.max(0, pieceAt(edges, this.from)); piece + 1 < edges.length && edges[piece] < end; piece++) {
      visit(piece, Math.max(0, edges[piece] - this.from) * scale, (Math.min(end, edges[piece + 1]) - this.from) * scale);
    }
  }

  draw() {
    // A frame that is hidden or being laid out has no room, and so no scale for the axis.
    if (this.width < 1) return;
    const pen = prepare(this.canvas, this.y(this.lanes.length));
    this.drawLanes(pen);
    this.drawNames(pen);
    if (/** @type {HTMLInputElement} */ (byId("path")).checked) this.drawPath(pen);
    this.drawAxes(pen);
    if (this.picked) this.drawFrame(pen, this.picked);
    if (this.selection) {
      pen.fillStyle = `${colour("ink")}40`;
      pen.fillRect(this.selection[0], AXIS_HEIGHT, this.selection[1] - this.selection[0], this.y(this.lanes.length));
    }
    byId("window").textContent = `${this.date(this.from)} to ${this.date(this.from + this.length)}`;
    this.onDraw();
  }

  /** @param {CanvasRenderingContext2D} pen @param {Spot} spot */
  drawFrame(pen, spot) {
    const [start, end] = this.extent(spot);
    if (end < this.from || start > this.from + this.length) return;
    const [left, right] = [Math.max(this.left, this.x(start)), Math.min(this.canvas.clientWidth, this.x(end))];
    pen.strokeStyle = colour("ink");
    pen.lineWidth = 2;
    pen.strokeRect(left - 1, this.y(spot.lane) - 1, right - left + 2, this.laneHeight + 1);
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawLanes(pen) {
    const ratio = pixelRatio();
    const [width, top] = [Math.max(1, Math.round(this.width * ratio)), Math.round(AXIS_HEIGHT * ratio)];
    const row = (/** @type {number} */ lane) => Math.round(lane * this.laneHeight * ratio);
    const image = pen.createImageData(width, row(this.lanes.length));
    const [colours, blank] = [this.data.occupations.map(channels), channels("card")];
    const parts = colours.length;
    this.lanes.forEach((lane, number) => {
      const shares = new Float32Array(parts * (width + 1));
      this.forEachPiece(lane, (piece, left, right) => {
        for (let part = 0; part < parts; part++) {
          const share = lane.share(piece, part);
          for (let x = Math.floor(left * ratio); share && x < right * ratio; x++) {
            shares[parts * x + part] += share * (Math.min(x + 1, right * ratio) - Math.max(x, left * ratio));
          }
        }
      });
      const height = row(number + 1) - row(number) - (this.laneHeight >= 6 ? 1 : 0);
      for (let y = 0; y < height; y++) {
        for (let x = 0, at = 4 * (row(number) + height - 1 - y) * width; x < width; x++, at += 4) {
          let [red, green, blue, level] = [blank[0], blank[1], blank[2], 0];
          for (let part = 0; part < parts; part++) {
            const next = level + shares[parts * x + part] * height;
            const covered = Math.min(next, y + 1) - Math.max(level, y);
            level = next;
            if (covered <= 0) continue;
            red += covered * (colours[part][0] - blank[0]);
            green += covered * (colours[part][1] - blank[1]);
            blue += covered * (colours[part][2] - blank[2]);
          }
          image.data[at] = red;
          image.data[at + 1] = green;
          image.data[at + 2] = blue;
          image.data[at + 3] = 255;
        }
      }
    });
    pen.putImageData(image, Math.round(this.left * ratio), top);
  }

  /** Sets apart the actions that are wide enough, and names them. @param {CanvasRenderingContext2D} pen */
  drawNames(pen) {
    if (!this.data.spans || this.laneHeight < 6) return;
    const [seam, ink] = [colour("card"), `${colour("ink")}c0`];
    this.lanes.forEach((lane, number) => this.forEachPiece(lane, (piece, left, right) => {
      if (right - left < 12) return;
      pen.fillStyle = seam;
      pen.fillRect(this.left + left - 0.25, this.y(number), 0.5, this.laneHeight);
      const name = lane.name(piece);
      if (this.laneHeight < 12 || name === "compute" || pen.measureText(name).width + 8 > right - left) return;
      pen.fillStyle = ink;
      pen.fillText(name, this.left + left + 4, this.y(number + 0.5));
    }));
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawPath(pen) {
    const seen = this.path.filter(({ start, end }) => end > this.from && start < this.from + this.length);
    const isJoined = seen.length <= MOST_JOINED && !this.data.thinned;
    pen.save();
    pen.beginPath();
    pen.rect(this.left, AXIS_HEIGHT, this.width, this.y(this.lanes.length));
    pen.clip();
    pen.fillStyle = pen.strokeStyle = colour("ink");
    pen.beginPath();
    for (const { start, end, from, to } of seen) {
      // A stretch that is much longer than the view is cut, as a canvas has limited precision.
      const [first, last] = [Math.max(start, this.from), Math.min(end, this.from + this.length)];
      const y = (/** @type {number} */ tick) => this.y(0.5 + from + ((to - from) * (tick - start)) / (end - start || 1));
      if (isJoined) {
        pen.lineTo(this.x(first), y(first));
        pen.lineTo(this.x(last), end > start ? y(last) : this.y(to + 0.5));
      }
      if (from === to || !isJoined) {
        const least = this.data.thinned ? 0.3 : 0;
        pen.fillRect(this.x(first), this.y(from + 0.5) - 1.5, Math.max(least, this.x(last) - this.x(first)), 3);
      }
    }
    pen.stroke();
    pen.restore();
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawAxes(pen) {
    pen.fillStyle = colour("faint");
    const [from, length] = [this.seconds(this.from), this.seconds(this.length)];
    const least = (length / this.width) * 90;
    const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least) ?? least;
    for (let mark = Math.ceil(from / step); mark * step < from + length; mark++) {
      const [x, label] = [this.left + ((mark * step - from) / length) * this.width, formatTime(mark * step, step)];
      pen.fillRect(x, 4, 1, AXIS_HEIGHT - 4);
      if (x + 4 + pen.measureText(label).width < this.canvas.clientWidth) pen.fillText(label, x + 4, 9);
    }
    pen.textAlign = "right";
    for (let lane = 0; lane < this.lanes.length; lane += labelStep(this.laneHeight, 13)) {
      pen.fillText(this.data.labels[lane], this.left - 6, Math.min(this.y(lane + 0.5), this.y(this.lanes.length) - 5));
    }
  }

  /** What is drawn at a point. @param {number} x @param {number} y @returns {Spot | null} */
  spotAt(x, y) {
    const lane = Math.floor((y - AXIS_HEIGHT) / this.laneHeight);
    const edges = this.lanes[lane]?.edges;
    if (!edges || x < this.left) return null;
    const piece = pieceAt(edges, this.tick(x));
    return piece >= 0 && piece + 1 < edges.length ? { lane, piece } : null;
  }

  /** Its start and its end. @param {Spot} spot */
  extent({ lane, piece }) { return this.lanes[lane].edges.slice(piece, piece + 2); }

  /** `rank 3: recv, 1.204 ms from 20.00 ms`. @param {Spot | null} spot */
  describe(spot) {
    if (!spot) return "";
    const [lane, piece, [start, end]] = [this.lanes[spot.lane], spot.piece, this.extent(spot)];
    const shares = this.data.occupations.flatMap((name, part) =>
      lane.share(piece, part) ? `${name} ${Math.round(100 * lane.share(piece, part))} %` : []);
    const what = lane.name(piece) || shares.join(", ") || "nothing";
    return `rank ${this.data.lanes[spot.lane]}: ${what}, ${formatTime(this.seconds(end - start))} from ${this.date(start)}`;
  }
}
