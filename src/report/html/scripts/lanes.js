// The data of the timeline, unpacked. Dates are in ticks.
/* exported readLanes, readPath, pieceAt */

/**
 * @typedef {object} TimelineData
 * @property {number} makespan In seconds.
 * @property {number} ticks In the makespan.
 * @property {string[]} occupations
 * @property {string[]} lanes The ranks of each.
 * @property {string[]} labels The same, in short.
 * @property {number[]} path For each stretch: the gap before it, its length, its two lanes.
 * @property {boolean} thinned Whether the path is only a sample.
 * @property {number[][]} [spans] For each lane: its start, then each action's length and name.
 * @property {[string, number][]} [names] Each with its occupation.
 * @property {number[][]} [shares] Or else, for each lane and slice: each occupation's percentage.
 */

/**
 * A lane is cut into pieces, which are actions or equal slices.
 * @typedef {object} Lane
 * @property {number[]} edges One more than there are pieces.
 * @property {(piece: number, occupation: number) => number} share
 * @property {(piece: number) => string} name Empty for a slice.
 */

/** @typedef {{start: number, end: number, from: number, to: number}} Stretch */

/** @type {(data: TimelineData) => Lane[]} */
function readLanes({ spans, names = [], shares = [], ticks, occupations }) {
  if (spans) {
    return spans.map((numbers) => {
      const edges = [numbers[0]];
      for (let at = 1; at < numbers.length; at += 2) edges.push(edges[edges.length - 1] + numbers[at]);
      const named = (/** @type {number} */ piece) => names[numbers[2 * piece + 2]];
      return { edges, share: (piece, part) => Number(named(piece)[1] === part), name: (piece) => named(piece)[0] };
    });
  }
  const slices = shares[0].length / occupations.length;
  const edges = Array.from({ length: slices + 1 }, (_, slice) => (slice * ticks) / slices);
  return shares.map((numbers) => ({ edges, share: (piece, part) => numbers[occupations.length * piece + part] / 100, name: () => "" }));
}

/** @type {(numbers: number[]) => Stretch[]} */
function readPath(numbers) {
  let end = 0;
  return Array.from({ length: numbers.length / 4 }, (_, place) => {
    const [gap, length, from, to] = numbers.slice(4 * place, 4 * place + 4);
    end += gap + length;
    return { start: end - length, end, from, to };
  });
}

/** The last of the rising `edges` that is not after `tick`, or -1. @type {(edges: number[], tick: number) => number} */
function pieceAt(edges, tick) {
  let [low, high] = [-1, edges.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (edges[middle] <= tick) low = middle;
    else high = middle;
  }
  return low;
}
