// Builds the page from the JSON in #content.

// The density's bands, from runs of (band, length), as a translucent image that suits both themes.
function bandImage({ width, height, runs }) {
  const bands = new Uint8Array(width * height);
  for (let i = 0, at = 0; i < runs.length; at += runs[i + 1], i += 2) bands.fill(runs[i], at, at + runs[i + 1]);
  const canvas = html("canvas", { width, height });
  const image = new ImageData(width, height);
  bands.forEach((band, at) => {
    const isEdge = (at % width > 0 && band !== bands[at - 1]) || (at >= width && band !== bands[at - width]);
    image.data.set([66, 133, 214, isEdge ? 230 : 30 * band], 4 * at);
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas.toDataURL();
}

// Particles over the target, with play, pause and a slider. A frame's x and y run from 0 to `resolution` across the window.
function makeScene(spec) {
  const last = spec.frames.length - 1;
  const slider = html("input", { type: "range", min: 0, max: last, value: last, "aria-label": "Time" });
  const button = html("button", { type: "button" }, "Play");
  const readout = html("output");
  const background = spec.bands && bandImage(spec.bands);
  const moving = svg("g", { class: "particles" });
  const across = (axis, places, full) => places.map((place) => axis.low + ((axis.high - axis.low) * place) / full);
  let frame;
  let timer;

  function show() {
    const { step, x, y, bins } = spec.frames[slider.value];
    const heights = y ? across(spec.y, y, spec.resolution) : x.map(() => 0.02 * spec.y.high);
    const parts = [{ kind: "points", colour: 0, x: across(spec.x, x, spec.resolution), y: heights }];
    if (bins) parts.unshift({ kind: "bars", colour: 0, x: across(spec.x, [...bins.keys(), bins.length], bins.length), y: bins });
    moving.replaceChildren(...parts.map((part) => drawSeries(part, frame)));
    readout.textContent = `step ${step}`;
  }
  function pause() {
    timer = clearInterval(timer);
    button.textContent = "Play";
  }
  function play() {
    if (Number(slider.value) === last) slider.value = 0;
    show();
    button.textContent = "Pause";
    timer = setInterval(() => {
      slider.stepUp();
      show();
      if (Number(slider.value) === last) pause();
    }, 70);
  }
  button.addEventListener("click", () => (timer ? pause() : play()));
  slider.addEventListener("input", () => {
    pause();
    show();
  });

  return makeFigure(spec, "wide scene", (width) => {
    frame = makeFrame(spec, width, spec.bands ? Math.max(0.75 * width, 320) : Math.max(0.45 * width, 240));
    if (background) {
      frame.area.append(svg("image", { href: background, width: frame.wide, height: frame.tall, preserveAspectRatio: "none" }));
    }
    frame.area.append(moving, ...spec.series.map((series) => drawSeries(series, frame)));
    show();
    return frame.picture;
  }, html("div", { class: "controls" }, button, slider, readout));
}

function makeTable({ rows }) {
  const row = (cells, i) => html("tr", {}, ...cells.map((cell) => html(i ? "td" : "th", {}, cell)));
  return html("div", { class: "wide scroll" }, html("table", {}, ...rows.map(row)));
}

const makers = {
  chart: makeChart,
  heatmap: makeHeatmap,
  scene: makeScene,
  table: makeTable,
  code: ({ text }) => html("pre", { class: "wide" }, text),
};

const content = JSON.parse(document.getElementById("content").textContent);
const verdict = content.converged === undefined ? [] :
  [html("strong", { class: content.converged ? "good" : "bad" }, content.converged ? "Converged. " : "Not converged. ")];
document.title = content.title;
document.querySelector("main").replaceChildren(
  html("h1", {}, content.title),
  ...content.lead.map((text, i) => html("p", {}, ...(i === content.lead.length - 1 ? verdict : []), text)),
  html("dl", { class: "figures" },
       ...content.figures.map(({ label, value }) => html("div", {}, html("dt", {}, label), html("dd", {}, value)))),
  ...content.sections.filter(({ blocks }) => blocks.length).map(({ heading, note, blocks }) =>
    html("section", {}, html("h2", {}, heading), html("p", { class: "note" }, note),
         html("div", { class: "blocks" }, ...blocks.map((block) => makers[block.type](block))))));
