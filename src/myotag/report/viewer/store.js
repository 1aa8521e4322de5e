// What is being shown, and who wants to know when it changes.

export const state = {
  content: JSON.parse(document.getElementById("content").textContent),
  tab: "Slices",
  slice: 0,
  frame: 0,
  playing: false,
  measure: 0,
  layer: 1,
  summary: "peak",
  // The key of the measure in the summary's bullseye.
  overview: "ecc",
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
  const focused = document.activeElement;
  for (const { keys, run } of watchers) if (keys.some((key) => changed.includes(key))) run();
  if (!isShown(focused) || (changed.includes("slice") && focused.closest(".rail"))) refocus(focused);
}

const isShown = (element) => element.isConnected && !element.closest(".away, [hidden]");

// When a control is drawn anew or hidden, the keyboard goes on from its successor, or else from where it led.
function refocus(lost) {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter(isShown);
  const successor = !lost.isConnected && !lost.dataset.slice && shown(`main ${lost.localName}`).find(({ textContent }) => textContent === lost.textContent);
  (successor || [...shown('.rail [aria-current="true"]'), ...shown('header [aria-pressed="true"]')][0])?.focus();
}

// The same, for a tab that is drawn only while it shows.
export const watchTab = (tab, keys, run) => watch(["tab", "content", ...keys], () => state.tab === tab && run());

// All that is known of a slice or long-axis view: its entry in summary.json, its shapes and curves, and its image.
export function sliceAt(index = state.slice) {
  const { summary, slices, images } = state.content;
  return { ...[...summary.slices, ...summary.long_axis][index], ...slices[index], index, image: images[index] };
}

export const allSlices = () => state.content.slices.map((_, index) => sliceAt(index));

export const scale = () => state.content.style.measures[state.measure];

// From the `estimates` of a view or of the bullseye. Measures, segments and layers are counted.
export function estimateAt({ estimates }, segment, { summary, measure, layer } = state) {
  const [value, error, trusted] = [estimates.value, estimates.error, estimates.trusted].map((all) => all[summary][measure][segment][layer]);
  return { value, error, trusted };
}

// The chosen measure if this view has it, and else the one that the view is known by.
export function measureOf(index) {
  const own = sliceAt(index).strain?.measures;
  return !own || own.includes(scale().key) ? state.measure : state.content.style.measures.findIndex(({ key }) => key === own[0]);
}

// An edit can add measures or take them away, as excluding the only long-axis view does.
function keepMeasure(chosen) {
  state.measure = Math.max(0, state.content.style.measures.findIndex(({ key }) => key === chosen));
  if (state.tab === "Slices") state.measure = measureOf(state.slice);
}

export function showSlice(index, wanted = state.frame) {
  const [{ frames, box, image }, measure] = [sliceAt(index), measureOf(index)];
  const frame = Math.min(wanted, frames - 1);
  update({ tab: "Slices", slice: index, frame, measure, view: box, window: [0, image.white] });
}

// The whole heart has measures that no view has.
export const showTab = (tab) => update({ tab, measure: tab === "Slices" ? measureOf(state.slice) : state.measure });

export const needsLook = ({ index }) => state.content.to_look_at.includes(index);

// Those that need a look come first. The order is fixed when the page opens, so that nothing jumps during a review.
const rankOf = (slice) => (needsLook(slice) ? 0 : { ok: 1, review: 2, "no-ventricle": 3 }[slice.status]);
export const order = allSlices()
  .sort((a, b) => rankOf(a) - rankOf(b))
  .map((each) => each.index);
