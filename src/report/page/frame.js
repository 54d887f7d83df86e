// Elements, tables and the sections that every report has. Users' text only ever becomes text nodes.

const [frame, content] = JSON.parse(document.getElementById("data").textContent);

const ROWS_AT_FIRST = 15;
const ROWS_AT_A_TIME = 200;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const note = (text) => html("p", { class: "note" }, text);
const columns = (least, ...children) => html("div", { class: "columns", style: `--least:${least}px` }, children);
const titled = (title, ...children) => html("div", {}, html("h3", {}, title), children);

const whole = (value) => Math.round(value).toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const fixed = (digits) => (value) => value.toFixed(digits);
const significant = (value) => String(Number(value.toPrecision(3))).replace(/^-/, "−");
const bar = (share) => [html("span", { class: "bar", style: `--share:${100 * share}%` }), share.toFixed(2)];

function section(id, title, ...children) {
  const link = html("a", { href: `#${id}` }, title);
  // In a notebook the page has no address of its own, and the link would load the notebook's.
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.getElementById(id).scrollIntoView();
  });
  document.querySelector("nav").append(link);
  document.querySelector("main").append(html("section", { id }, html("h2", {}, title), children));
}

// A field has a `title`, a `value` that rows are sorted by, and maybe `show` and a `hint`.
function tableRow(fields, row) {
  return html("tr", {}, fields.map(({ value, show = String }) =>
    html("td", { class: typeof value(row) === "number" ? "number" : undefined }, show(value(row), row))));
}

function tableHead(fields, rows, label) {
  const isNumeric = (field) => rows.length > 0 && typeof field.value(rows[0]) === "number";
  return fields.map((field) => html("th", { class: isNumeric(field) ? "number" : undefined, title: field.hint }, label(field)));
}

function plainTable(fields, rows, ifEmpty = "None.") {
  if (rows.length === 0) return note(ifEmpty);
  const head = html("tr", {}, tableHead(fields, rows, (field) => field.title));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map((row) => tableRow(fields, row))));
}

// Sortable and searchable. Only the rows on show are in the document.
function dataTable(fields, allRows) {
  const rows = [...allRows];
  let limit = ROWS_AT_FIRST;
  const [body, count] = [html("tbody"), html("span", { class: "note" })];
  const search = html("input", { type: "search", placeholder: "Search", "aria-label": "Search", oninput: show });
  const more = html("button", { onclick: () => { limit += ROWS_AT_A_TIME; show(); } }, "Show more");
  const heads = tableHead(fields, rows, (field) => html("button", { onclick: () => sortBy(field) }, field.title));

  function sortBy(field) {
    const head = heads[fields.indexOf(field)];
    const order = head.getAttribute("aria-sort");
    const descends = order ? order === "ascending" : head.classList.contains("number");
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", descends ? "descending" : "ascending");
    const { compare } = new Intl.Collator("en", { numeric: true });
    const difference = (a, b) => (typeof a === "number" ? a - b : compare(a, b));
    rows.sort((a, b) => (descends ? -1 : 1) * difference(field.value(a), field.value(b)));
    show();
  }

  function show() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const text = (row) => fields.map((field) => field.value(row)).filter((value) => typeof value === "string").join(" ").toLowerCase();
    const found = rows.filter((row) => words.every((word) => text(row).includes(word)));
    body.replaceChildren(...found.slice(0, limit).map((row) => tableRow(fields, row)));
    count.textContent = found.length > limit ? `${whole(limit)} of ${counted(found.length, "row")}` : counted(found.length, "row");
    more.hidden = found.length <= limit;
  }

  show();
  const table = html("table", {}, html("thead", {}, html("tr", {}, heads)), body);
  return html("div", {}, rows.length > 8 && html("div", { class: "controls" }, search, count),
    html("div", { class: "scroll" }, table), html("div", { class: "controls" }, more));
}

const pairTable = (titles, pairs) => plainTable(titles.map((title, place) => ({ title, value: (pair) => String(pair[place]) })), pairs);

function chainFigures(diagnostics) {
  const burnIn = diagnostics.burn_in_sweeps;
  return pairTable(["Figure", "Value"], [
    ["Precision reached", diagnostics.precision_reached.toFixed(3)],
    ["Widest gap between populations", diagnostics.largest_disagreement.toFixed(3)],
    ["Least effective size, per population", whole(diagnostics.least_effective_size)],
    ["Sweeps", `${whole(diagnostics.sweeps)}, ${burnIn === null ? "all" : whole(burnIn)} of them burn-in`],
    ["Draws counted", whole(diagnostics.draws)],
  ]);
}

// `rates` are pairs of a name and its counts.
function rateTable(rates) {
  return plainTable([
    { title: "Move", value: ([name]) => name.replaceAll("_", " ") },
    { title: "Tried", value: ([, rate]) => rate.tried, show: whole },
    { title: "Accepted", value: ([, rate]) => rate.accepted / rate.tried, show: (share) => `${(100 * share).toFixed(1)}%` },
  ], rates.filter(([, rate]) => rate.tried > 0));
}

function readingSection() {
  const shortList = (items) => items.slice(0, 8).join(", ") + (items.length > 8 ? `, and ${items.length - 8} more` : "");
  const details = (column) => [
    column.reason && `left out: ${column.reason}`,
    column.twin_of && `equals ${column.twin_of}`,
    column.kind === "categorical" && shortList(column.level_names),
    column.cut_points && `cut at ${shortList(column.cut_points.map((cut) => Number(cut.toPrecision(5))))}`,
    column.transformed && "replaced by normal scores",
    column.interventions && `set by hand in ${counted(column.interventions, "row")}`,
  ].filter(Boolean).join("; ");
  const settings = frame.settings.filter(([, value]) => value !== null && value !== false && value.length !== 0);
  const flags = settings.map(([flag, value]) => (value === true ? flag : `${flag} ${value}`)).join(" ");
  section("table", "How the table was read",
    html("p", {}, `${counted(frame.rows, "row")} were used. The file has ${counted(frame.columns.length, "column")}.`),
    dataTable([
      { title: "Column", value: (column) => column.name },
      { title: "Read as", value: (column) => column.kind },
      { title: "Gaps", value: (column) => column.missing, show: whole },
      { title: "Levels and notes", value: details },
    ], frame.columns),
    note(`Settings: --seed ${frame.seed} ${flags}`));
}
