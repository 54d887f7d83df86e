// The sections of a run's report.

const { names, diagnostics } = content;

// Strongest first.
const arcs = content.arcs.map(([from, to, directed, [probability, error, adjacency, compelled, low, high]]) =>
  ({ from, to, directed, probability, error, adjacency, compelled, low, high, label: `${names[from]} → ${names[to]}` }));

const pairsSeen = new Set();
const links = arcs.filter(({ from, to }) => !pairsSeen.has(`${to} ${from}`) && pairsSeen.add(`${from} ${to}`));
const likely = links.filter((link) => link.adjacency > 0.5);

const network = networkView(names, links, choose);
const details = html("div");
const byName = [...names.keys()].sort((a, b) => names[a].localeCompare(names[b], "en", { numeric: true }));
const chooser = html("select", { id: "variable", onchange: () => choose(Number(chooser.value)) },
  byName.map((variable) => html("option", { value: variable }, names[variable])));

function choose(variable) {
  network.highlight(variable);
  if (variable !== undefined) describe(variable);
}

function nameButton(variable) {
  const onclick = () => {
    choose(variable);
    chooser.scrollIntoView({ block: "nearest" });
  };
  return html("button", { class: "name", onclick }, names[variable]);
}

function describe(variable) {
  chooser.value = variable;
  const chances = (pairs) => plainTable([
    { title: "Variable", value: ([other]) => names[other], show: (_, [other]) => nameButton(other) },
    { title: "Probability", value: ([, chance]) => chance, show: bar },
  ], pairs.filter(([, chance]) => chance >= 0.05), "None reaches 0.05.");
  const sets = plainTable([
    { title: "Set", value: ([set]) => set.map((parent) => names[parent]).join(", ") || "no parents" },
    { title: "Probability", value: ([, share]) => share, show: bar },
  ], content.parentSets[variable].filter(([, share], rank) => rank === 0 || share >= 0.01));
  details.replaceChildren(columns(300,
    titled("Likely parents", chances(arcs.filter((arc) => arc.to === variable).map((arc) => [arc.from, arc.probability]))),
    titled("Likeliest sets of parents", sets),
    titled("Markov blanket", chances(content.blankets.filter(([from]) => from === variable).map(([, to, chance]) => [to, chance])))));
}

const directedCount = likely.filter((link) => link.directed).length;
const possibleCount = links.filter((link) => link.adjacency > 0.1).length - likely.length;
section("network", "Network",
  html("p", {}, `Among ${counted(names.length, "variable")}, ${counted(likely.length, "link")} ${likely.length === 1 ? "is" : "are"} more likely than not, `
    + `and the data can tell the direction of ${whole(directedCount)}. `
    + (possibleCount > 0 ? `A further ${whole(possibleCount)} ${possibleCount === 1 ? "has" : "have"} a chance above 0.1. ` : "")
    + "An arrow is a cause only if nothing unmeasured drives both of its ends."),
  network.element);
network.arrange();

section("variables", "Variables",
  note("A variable's Markov blanket is all that is needed to predict it: its parents, its children and their other parents."),
  html("div", { class: "controls" }, html("label", { for: "variable" }, "Variable"), chooser), details);
describe(likely[0]?.to ?? byName[0]);

section("edges", "Edges",
  note("Linked is the probability of an arc either way. Compelled is that of this arc where no equivalent network has its reverse. "
    + "Error is the Monte Carlo standard error of this way. Arcs under 0.01 are only in edges.csv."),
  dataTable([
    { title: "From", value: (arc) => names[arc.from], show: (_, arc) => nameButton(arc.from) },
    { title: "To", value: (arc) => names[arc.to], show: (_, arc) => nameButton(arc.to) },
    { title: "Linked", value: (arc) => arc.adjacency, show: bar },
    { title: "This way", value: (arc) => arc.probability, show: bar },
    { title: "Compelled", value: (arc) => arc.compelled, show: bar },
    { title: "Error", value: (arc) => arc.error, show: fixed(3) },
  ], arcs));

section("heat-map", "Heat map", heatMap(names, arcs, links));

chainSection("Log posterior, up to a constant", [...Object.entries(diagnostics.moves), ["heat swap", diagnostics.swaps]], arcs, "arc");
readingSection();
