// Figures. Their styles are attributes, so that a saved figure looks as it does here.

const INK = "#1c2733", SOFT = "#5b6876", RULE = "#dde3e9", ACCENT = "#1f5fa8";
const SERIES = ["#1f5fa8", "#e08214", "#24804f", "#b2479b", "#6b7280", "#0e9aa7"];
const FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif";

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// XML cannot hold control characters.
const plain = (text) => text.replace(/\p{Cc}/gu, " ");
const tooltip = (text) => svg("title", {}, plain(text));
const clipped = (text, most = 24) => plain([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

const ruler = document.createElement("canvas").getContext("2d");
function textWidth(text, size = 12) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);

function canvas(width, height, label, ...children) {
  const attributes = { viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": label };
  return svg("svg", { ...attributes, "font-family": FONT, "font-size": 12, fill: INK },
    svg("rect", { width, height, fill: "#fff" }), children);
}

function figure(name, caption, picture) {
  const save = () => {
    const copy = (picture.matches("svg") ? picture : picture.querySelector("svg")).cloneNode(true);
    copy.removeAttribute("style");
    const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
    html("a", { href, download: `${name}.svg` }).click();
  };
  return html("figure", { id: `figure-${name}` }, picture,
    html("figcaption", {}, html("span", {}, caption), html("button", { onclick: save }, "Save as SVG")));
}

function ticks([low, high], least = 0) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

const tickLabel = (value) => value.toLocaleString("en", { maximumFractionDigits: 6 }).replace("-", "−");

const scale = ([low, high], from, to) => (value) => Number((from + ((value - low) / (high - low)) * (to - from)).toFixed(1));

// An axis has a `title`, a `range`, and maybe a least `step`. `draw` gets the two scales.
function chart(xAxis, yAxis, draw, [width, height] = [540, 320]) {
  const [xTicks, yTicks] = [xAxis, yAxis].map((axis) => ticks(axis.range, axis.step));
  const left = 32 + largest(yTicks.map((tick) => textWidth(tickLabel(tick)))), right = width - 24, top = 10, bottom = height - 42;
  const [x, y] = [scale(xAxis.range, left, right), scale(yAxis.range, bottom, top)];
  return canvas(width, height, `${yAxis.title} against ${xAxis.title}`,
    yTicks.map((tick) => [
      svg("path", { d: `M${left},${y(tick)}H${right}`, stroke: RULE }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end", fill: SOFT }, tickLabel(tick)),
    ]),
    xTicks.map((tick) => svg("text", { x: x(tick), y: bottom + 17, "text-anchor": "middle", fill: SOFT }, tickLabel(tick))),
    svg("path", { d: `M${left},${bottom}H${right}`, stroke: SOFT }),
    svg("text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, xAxis.title),
    svg("text", { transform: `translate(12,${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, yAxis.title),
    // A nested picture clips what lies beyond the axes.
    svg("svg", { x: left - 4, y: top - 4, width: right - left + 8, height: bottom - top + 8,
      viewBox: `${left - 4} ${top - 4} ${right - left + 8} ${bottom - top + 8}` }, draw(x, y)));
}

const line = (points, stroke, attributes = {}) =>
  svg("polyline", { points: points.join(" "), fill: "none", stroke, "stroke-width": 1.2, ...attributes });

// `traces` are, for each population, the sweeps between two points and the points.
function traceFigure(traces, burnIn, title) {
  const sweeps = largest(traces.map(([stride, points]) => stride * points.length));
  // The first few sweeps lie far below the rest, and would flatten it.
  const settled = traces.flatMap(([, points]) => points.slice(Math.floor(points.length / 10)));
  const [low, high] = [smallest(settled), largest(settled)], margin = 0.1 * (high - low) + 1;
  const picture = chart({ title: "Sweep", range: [0, sweeps], step: 1 }, { title, range: [low - margin, high + margin] }, (x, y) => [
    svg("rect", { x: x(0), y: 0, width: x(burnIn ?? sweeps) - x(0), height: y(low - margin), fill: SOFT, opacity: 0.1 }),
    traces.map(([stride, points], index) =>
      line(points.map((value, at) => [x(at * stride + 1), y(value)]), SERIES[index % SERIES.length], { opacity: 0.7 })),
  ]);
  return figure("traces", "One line for each independent population. The lines should overlap. Burn-in is shaded.", picture);
}

// `estimates` each have a `probability`, the populations' `low` and `high`, and a `label`.
function agreementFigure(estimates, noun) {
  const widest = estimates.toSorted((a, b) => b.high - b.low - (a.high - a.low)).slice(0, 1500);
  const [xAxis, yAxis] = ["All populations together", "Lowest to highest population"].map((title) => ({ title, range: [0, 1] }));
  const picture = chart(xAxis, yAxis, (x, y) => [
    line([[x(0), y(0)], [x(1), y(1)]], RULE),
    widest.map(({ probability, low, high, label }) =>
      svg("path", { d: `M${x(probability)},${y(low)}V${y(high)}`, "stroke-width": 3, "stroke-linecap": "round", opacity: 0.6,
        stroke: high - low > 0.1 ? "#c2410c" : ACCENT }, tooltip(`${label}: from ${low.toFixed(2)} to ${high.toFixed(2)}`))),
  ]);
  return figure("agreement", `Each mark is one ${noun}. Short marks mean that the populations agree; red ones span more than 0.1.`, picture);
}

// `estimates` are for the figure of agreement, if they are probabilities. An exact answer has no such section.
function chainSection(score, rates, estimates, noun) {
  const { traces, diagnostics } = content;
  if (traces.length === 0) return;
  section("chains", "How the chains behaved", columns(420,
    titled("Score", traceFigure(traces, diagnostics.burn_in_sweeps, score)),
    estimates && titled("Agreement between populations", agreementFigure(estimates, noun)),
    titled("Precision", chainFigures(diagnostics)),
    titled("Acceptance and swap rates", rateTable(rates))));
}

// One row for each label, with a dashed line at `mark`. `draw` gets the scale of x and the middle of each row.
function rowChart(labels, xAxis, mark, draw) {
  const left = 12 + Math.max(8, largest(labels.map((label) => textWidth(clipped(label))))), right = 516, bottom = 20 * labels.length + 8;
  const [x, y] = [scale(xAxis.range, left, right), (row) => 14 + 20 * row];
  return canvas(540, bottom + 42, xAxis.title,
    ticks(xAxis.range).map((tick) => [
      svg("path", { d: `M${x(tick)},0V${bottom}`, stroke: RULE }),
      svg("text", { x: x(tick), y: bottom + 17, "text-anchor": "middle", fill: SOFT }, tickLabel(tick)),
    ]),
    labels.map((label, row) => svg("text", { x: left - 8, y: y(row) + 4, "text-anchor": "end" }, clipped(label))),
    draw(x, y),
    mark !== undefined && svg("path", { d: `M${x(mark)},0V${bottom}`, stroke: SOFT, "stroke-dasharray": "4 3" }),
    svg("text", { x: (left + right) / 2, y: bottom + 36, "text-anchor": "middle" }, xAxis.title));
}

// `rows` each have a `label`, a `mean`, a `low` and a `high`.
function intervalChart(rows, title) {
  const ends = [0, ...rows.flatMap(({ mean, low, high }) => [mean, low, high])], margin = 0.04 * (largest(ends) - smallest(ends)) || 1;
  return rowChart(rows.map((row) => row.label), { title, range: [smallest(ends) - margin, largest(ends) + margin] }, 0, (x, y) =>
    rows.map(({ label, mean, low, high }, row) => svg("g", { fill: ACCENT }, tooltip(`${label}: ${significant(mean)}`),
      svg("path", { d: `M${x(low)},${y(row)}H${x(high)}`, stroke: ACCENT, "stroke-width": 2 }),
      svg("circle", { cx: x(mean), cy: y(row), r: 3.5 }))));
}
