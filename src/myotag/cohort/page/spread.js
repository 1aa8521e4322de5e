// The distribution of one measure, a row for each group. Quartiles and outliers are of the trusted values.

import { axis } from "chart";
import { el, number, svg } from "dom";
import { plain } from "estimates";
import { estimateOf, quantile } from "selection";

const [WIDTH, ROW, MARGIN] = [240, 46, 12];
// A larger group is drawn as a histogram, with a dot only for each of its furthest outliers.
const [MAX_DOTS, MAX_OUTLIERS, BINS] = [120, 40, 48];
const [MIN_FOR_QUARTILES, NAMED_OUTLIERS] = [5, 3];

function described({ label, studies }, measure) {
  const points = studies.map((study) => ({ study, ...estimateOf(study, measure) })).filter(({ value }) => value !== null);
  const sound = Float64Array.from(points.filter(({ trusted }) => trusted), ({ value }) => value).sort();
  const [low, median, high] = [0.25, 0.5, 0.75].map((share) => (sound.length ? quantile(sound, share) : null));
  const boxed = sound.length >= MIN_FOR_QUARTILES;
  // Tukey's fences.
  for (const point of points) point.beyond = boxed ? Math.max(low - point.value, point.value - high) - 1.5 * (high - low) : 0;
  const outliers = points.filter(({ beyond }) => beyond > 0).sort((a, b) => b.beyond - a.beyond);
  return { label, points, sound, low, median, high, boxed, outliers };
}

function histogram({ sound }, x) {
  const [step, counts] = [WIDTH / BINS, new Array(BINS).fill(0)];
  for (const value of sound) counts[Math.floor(x.at(value) / step)]++;
  const most = Math.max(...counts);
  const bar = (count, bin, height = 1 + (25 * count) / most) => (count ? `M${bin * step} ${-height / 2}h${step}v${height}h${-step}z` : "");
  return svg("path", { class: "histogram", d: counts.map((count, bin) => bar(count, bin)).join("") });
}

function row(group, index, x, measure) {
  const { label, points, sound, low, median, high, boxed, outliers } = group;
  const many = points.length > MAX_DOTS;
  const dot = ({ study, value, trusted, beyond }, at) =>
    svg(
      "a",
      { href: study.link, class: [beyond > 0 && "outlier", !trusted && "doubted"].filter(Boolean).join(" "), tabindex: beyond > 0 ? null : -1 },
      svg("title", {}, `${study.name}: ${plain(value, measure)}${trusted ? "" : ", not trusted"}`),
      // The golden ratio spreads them evenly across the row.
      svg("circle", { cx: x.at(value), cy: 20 * (((0.5 + at * 0.618) % 1) - 0.5), r: 3 }),
    );
  const facts = [`n = ${sound.length}`, sound.length > 1 && `median ${plain(median, measure)}`].filter(Boolean).join(", ");
  return svg(
    "g",
    { transform: `translate(0 ${ROW * index + 29})`, "data-group": label },
    svg("text", { class: "title", y: -18 }, svg("title", {}, label), label.length > 16 ? `${label.slice(0, 15)}…` : label),
    svg("text", { x: WIDTH, y: -18, "text-anchor": "end" }, facts),
    many && histogram(group, x),
    boxed && svg("rect", { class: "box", x: x.at(low), y: -8, width: x.at(high) - x.at(low), height: 16 }),
    boxed && svg("line", { class: "median", x1: x.at(median), x2: x.at(median), y1: -12, y2: 12 }),
    (many ? outliers.slice(0, MAX_OUTLIERS) : points).map(dot),
  );
}

// Each of `groups` has a `label` and `studies`.
export function spread(measure, groups) {
  const rows = groups.map((group) => described(group, measure)).filter(({ points }) => points.length);
  const title = el("h2", { title: measure.title }, measure.symbol, measure.unit && el("span", { class: "note" }, ` ${measure.unit}`));
  const figure = (...contents) => el("figure", { class: "card spread", "data-measure": measure.key }, title, contents);
  if (!rows.length) return figure(el("p", { class: "note" }, "None of these studies has it."));
  const ends = rows.flatMap(({ points }) => [Math.min, Math.max].map((end) => points.reduce((so, { value }) => end(so, value), points[0].value)));
  const [factor, pad] = [measure.factor ?? 1, Math.max(...ends) > Math.min(...ends) ? 0 : Math.abs(ends[0]) / 10 || 1];
  const scale = axis([(Math.min(...ends) - pad) * factor, (Math.max(...ends) + pad) * factor], MARGIN, WIDTH - MARGIN, 5);
  const [x, bottom] = [{ at: (value) => scale.at(value * factor) }, ROW * rows.length];
  const ticks = scale.ticks.map((tick) => [
    svg("line", { class: "zero", x1: scale.at(tick), x2: scale.at(tick), y1: bottom, y2: bottom + 3 }),
    svg("text", { x: scale.at(tick), y: bottom + 14, "text-anchor": "middle" }, number(tick, scale.digits)),
  ]);
  const base = svg("line", { class: "zero", x2: WIDTH, y1: bottom, y2: bottom });
  const plot = svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${bottom + 17}` }, base, ticks, rows.map((each, at) => row(each, at, x, measure)));
  const outliers = rows.flatMap((each) => each.outliers).sort((a, b) => b.beyond - a.beyond);
  const names = outliers.slice(0, NAMED_OUTLIERS).map(({ study }) => [" ", el("a", { href: study.link, title: study.name }, study.name)]);
  const more = outliers.length > NAMED_OUTLIERS && ` and ${outliers.length - NAMED_OUTLIERS} more`;
  return figure(plot, el("figcaption", { class: "note" }, outliers.length > 0 && ["Outliers:", names, more]));
}
