// What is being shown, and who wants to know when it changes.

export const state = {
  content: JSON.parse(document.getElementById("content").textContent),
  tab: "Slices",
  slice: 0,
  frame: 0,
  playing: false,
  measure: 0,
  layer: 1,
  summary: "end_systolic",
  contours: true,
  grid: false,
  strain: false,
  // Left, top and side in mm, and the shares of full scale that show as black and white.
  view: null,
  window: null,
  // Changes when a frame's contours do, ahead of the rest of the content.
  solved: null,
};

const watchers = [];

// Run now, and whenever one of these parts of the state changes.
export function watch(keys, run) {
  watchers.push({ keys, run });
  run();
}

export function update(changes) {
  const [before, measure] = [{ ...state }, scale().key];
  Object.assign(state, changes);
  if (changes.content) keepMeasure(measure);
  const changed = Object.keys(state).filter((key) => state[key] !== before[key]);
  for (const { keys, run } of watchers) if (keys.some((key) => changed.includes(key))) run();
}

// All that is known of a slice or long-axis view: its entry in summary.json, its shapes and curves, and its image.
export function sliceAt(index = state.slice) {
  const { summary, slices, images } = state.content;
  return { ...[...summary.slices, ...summary.long_axis][index], ...slices[index], index, image: images[index] };
}

export const allSlices = () => state.content.slices.map((_, index) => sliceAt(index));

export const scale = () => state.content.style.measures[state.measure];

// The chosen measure if this view has it, and else the one that the view is known by.
function measureOf(index) {
  const own = sliceAt(index).strain?.measures;
  return !own || own.includes(scale().key) ? state.measure : state.content.style.measures.findIndex(({ key }) => key === own[0]);
}

// An edit can add measures or take them away, as excluding the only long-axis view does.
function keepMeasure(chosen) {
  state.measure = Math.max(0, state.content.style.measures.findIndex(({ key }) => key === chosen));
  if (state.tab === "Slices") state.measure = measureOf(state.slice);
}

// Draws something of another view without changing what the page shows.
export function withMeasureOf(index, draw) {
  const chosen = state.measure;
  state.measure = measureOf(index);
  const drawn = draw();
  state.measure = chosen;
  return drawn;
}

export function showSlice(index) {
  const [{ frames, box, image }, measure] = [sliceAt(index), measureOf(index)];
  const frame = Math.min(state.frame, frames - 1);
  update({ tab: "Slices", slice: index, frame, measure, view: box, window: [0, image.white] });
}

// The whole heart has measures that no view has.
export const showTab = (tab) => update({ tab, measure: tab === "Slices" ? measureOf(state.slice) : state.measure });

// Flagged slices first. The order is fixed when the page opens, so that nothing jumps during a review.
const RANKS = { review: 0, ok: 1, "no-ventricle": 2 };
export const order = allSlices()
  .sort((a, b) => RANKS[a.status] - RANKS[b.status])
  .map((each) => each.index);
