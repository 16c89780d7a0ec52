"use strict";
// Axes and series as SVG, drawn for the width that they are given.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children); // a string becomes text, never markup
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const colour = (index) => `color: var(--c${index < 0 ? -1 : index % 6})`;
const LETTER = 7; // pixels, roughly
const shorten = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

function linearTicks(low, high, count, whole) {
  const rough = Math.max((high - low) / count, whole ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= 0.8 * rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: 12 }, (_, i) => (first + i) * step).filter((value) => value <= high + 1e-9 * step);
}

function logTicks(low, high, count) {
  const decades = Math.log10(high / low);
  const stride = Math.ceil(decades / count);
  const ticks = [];
  for (let power = stride * Math.floor(Math.log10(low) / stride); 10 ** power <= high; power += stride) {
    for (const factor of 2 * decades <= count ? [1, 3] : [1]) ticks.push(factor * 10 ** power);
  }
  return ticks.filter((value) => value >= low && value <= high);
}

function tickLabel(value) {
  const tidy = Number(value.toPrecision(12));
  const size = Math.abs(tidy);
  const isShort = size === 0 || (size >= 1e-3 && size < 1e5) || tidy.toExponential().length > String(tidy).length + 1;
  return (isShort ? String(tidy) : tidy.toExponential().replace("+", "")).replaceAll("-", "−");
}

// An axis: { label, low, high, log, whole, categories }. Missing ends come from the values.
function makeScale(axis, values, count) {
  const [to, from] = axis.log ? [Math.log10, (x) => 10 ** x] : [(x) => x, (x) => x];
  const finite = values.filter(Number.isFinite).map(to).filter(Number.isFinite);
  let low = finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0);
  let high = finite.reduce((a, b) => Math.max(a, b), low);
  const pad = axis.categories ? 0.5 : 0.05 * (high - low) || 0.1 * Math.abs(low) || 1;
  low = axis.low === undefined ? low - pad : to(axis.low);
  high = axis.high === undefined ? high + pad : to(axis.high);
  const ticks = axis.categories
    ? axis.categories.map((name, value) => ({ value, label: shorten(name, Math.max(4, (10 * count) / axis.categories.length)) }))
    : (axis.log ? logTicks : linearTicks)(from(low), from(high), count, axis.whole).map((value) => ({ value, label: tickLabel(value) }));
  return { ticks, place: (value) => (to(value) - low) / (high - low) };
}

// Returns the picture, its clipped plotting area, and the maps from values to that area's pixels.
function makeFrame(spec, width, height) {
  const all = (...keys) => spec.series.flatMap((series) => keys.flatMap((key) => series[key] ?? []));
  const tall = height - 48;
  const ys = makeScale(spec.y, all("y", "low", "high"), Math.min(7, tall / 36));
  const left = 28 + LETTER * Math.max(2, ...ys.ticks.map((tick) => tick.label.length));
  const wide = width - left - 14;
  let xs = makeScale(spec.x, all("x"), Math.min(9, wide / 56));
  const longest = Math.max(...xs.ticks.map((tick) => tick.label.length));
  if (longest > 6 && !spec.x.categories) xs = makeScale(spec.x, all("x"), wide / (LETTER * longest + 24));
  const hold = (pixel) => Math.max(-1e4, Math.min(1e4, pixel));
  const x = (value) => hold(xs.place(value) * wide);
  const y = (value) => hold((1 - ys.place(value)) * tall);

  const stage = svg("g", { transform: `translate(${left} 8)` });
  for (const { value, label } of xs.ticks) {
    stage.append(svg("path", { class: "grid", d: `M${x(value)} 0V${tall + 4}` }),
                 svg("text", { x: x(value), y: tall + 17, "text-anchor": "middle" }, label));
  }
  for (const { value, label } of ys.ticks) {
    stage.append(svg("path", { class: "grid", d: `M-4 ${y(value)}H${wide}` }),
                 svg("text", { x: -7, y: y(value) + 4, "text-anchor": "end" }, label));
  }
  const name = (axis, room) => shorten(axis.label + (axis.log ? " (log scale)" : ""), room / 6);
  const area = svg("svg", { width: wide, height: tall });
  stage.append(svg("path", { class: "axis", d: `M0 0V${tall}H${wide}` }), area,
               svg("text", { class: "label", x: wide / 2, y: tall + 35, "text-anchor": "middle" }, name(spec.x, wide)),
               svg("text", { class: "label", transform: `translate(${12 - left} ${tall / 2}) rotate(-90)`, "text-anchor": "middle" },
                   name(spec.y, tall + 24)));
  return { picture: svg("svg", { width, height, role: "img", "aria-label": spec.title }, stage), area, x, y, wide, tall };
}

function drawSeries(series, { x, y }) {
  const at = (i, value = series.y[i]) => `${x(series.x[i]).toFixed(1)} ${y(value).toFixed(1)}`;
  const known = series.y.map((_, i) => i).filter((i) => Number.isFinite(series.y[i]) && Number.isFinite(series.x[i]));
  const path = (kind, piece, more = {}) => svg("path", { class: kind, d: known.map(piece).join(""), ...more });
  const line = (kind) => path(kind, (i, n) => (n ? "L" : "M") + at(i) + (known.length === 1 ? "h0" : ""), { opacity: series.opacity ?? 1 });
  const dots = () => path("points", (i) => `M${at(i)}h0`, {
    "stroke-width": series.size ?? (known.length > 400 ? 3.5 : 6), opacity: series.opacity ?? 0.9 });
  const shapes = {
    line: () => [known.length > 1 ? line("line") : dots()],
    dashed: () => [line("dashed")],
    points: () => [dots()],
    marked: () => [line("line"), dots()],
    bars: () => [path("bars", (i) => `M${at(i, 0)}V${y(series.y[i])}H${Math.max(x(series.x[i + 1]) - 1, x(series.x[i]) + 0.5)}V${y(0)}z`)],
    steps: () => [path("steps", (i, n) => `${n ? "L" : "M"}${at(i)}H${x(series.x[i + 1])}`)],
  };
  const intervals = series.low ? [path("intervals", (i) => `M${at(i, series.low[i] ?? series.y[i])}V${y(series.high[i] ?? series.y[i])}`)] : [];
  return svg("g", { style: colour(series.colour) }, ...intervals, ...shapes[series.kind]());
}

// A figure whose picture is made anew by `draw(width)` whenever its width changes.
function makeFigure(spec, className, draw, ...below) {
  const named = spec.series.filter((series) => series.name);
  const legend = named.map((series) => html("span", {}, html("i", { style: colour(series.colour) }), series.name));
  const holder = html("div");
  let drawn = 0;
  const redraw = () => {
    if (holder.clientWidth !== drawn) holder.replaceChildren(draw((drawn = holder.clientWidth)));
  };
  addEventListener("resize", redraw);
  addEventListener("DOMContentLoaded", redraw);
  addEventListener("load", redraw); // a scroll bar may have appeared
  return html("figure", { class: className }, html("figcaption", {}, spec.title), html("div", { class: "legend" }, ...legend), holder, ...below);
}

function makeChart(spec) {
  return makeFigure(spec, spec.wide ? "wide" : "", (width) => {
    const frame = makeFrame(spec, width, spec.square ? Math.min(width, 340) : 220);
    frame.area.append(...spec.series.map((series) => drawSeries(series, frame)));
    return frame.picture;
  });
}
