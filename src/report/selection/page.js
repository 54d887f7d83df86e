// The sections of a selection's report.

const MOST_DRAWN = 25;

// Likeliest first.
const predictors = content.predictors.map(([label, [probability, error, low, high], terms]) => ({ label, probability, error, low, high, terms }));
const terms = predictors.flatMap((predictor) =>
  predictor.terms.map(([label, [mean, sd, low, high], standardised]) => ({ label, mean, sd, low, high, standardised, predictor })));
const median = predictors.filter((predictor) => predictor.probability > 0.5);
const drawn = predictors.slice(0, MOST_DRAWN);

function inclusionFigure() {
  const picture = rowChart(drawn.map((predictor) => predictor.label), { title: "Probability of being in the model", range: [0, 1] }, 0.5, (x, y) =>
    drawn.map(({ label, probability }, row) =>
      svg("rect", { x: x(0), y: y(row) - 6, width: x(probability) - x(0), height: 12, fill: probability > 0.5 ? ACCENT : "#9db4cd" },
        tooltip(`${label}: ${probability.toFixed(3)}`))));
  const which = content.count > drawn.length ? `The likeliest ${drawn.length} of ${whole(content.count)}. ` : "";
  return figure("inclusion", `${which}Dark bars make up the median model.`, picture);
}

function coefficientFigure() {
  const rows = terms.slice(0, MOST_DRAWN).map(({ label, mean, low, high, standardised }) =>
    ({ label, mean: mean * standardised, low: low * standardised, high: high * standardised }));
  return figure("coefficients", "Means and 95% intervals over all models, counting 0 where a model lacks the term.",
    intervalChart(rows, "Standard deviations of the response, for one of the term"));
}

function modelFigure() {
  const { models } = content, labels = predictors.map(({ label }) => label).filter((label) => models.some(([, names]) => names.includes(label)));
  const total = models.reduce((sum, [probability]) => sum + probability, 0);
  let start = 0;
  const picture = rowChart(labels.slice(0, 40), { title: "Probability, added up from the likeliest model", range: [0, total] }, undefined, (x, y) =>
    models.map(([probability, names]) => {
      const [left, right] = [x(start), x((start += probability))];
      return labels.slice(0, 40).map((label, row) => names.includes(label) &&
        svg("rect", { x: left, y: y(row) - 9, width: Math.max(0.5, right - left - 1), height: 18, fill: ACCENT }));
    }));
  return figure("models", "Each column is one model, as wide as it is likely, and is filled where it holds a predictor.", picture);
}

function sizeFigure() {
  const { sizes } = content, seen = [...sizes.keys()].filter((size) => sizes[size] >= 0.0005);
  const xAxis = { title: "Predictors in the model", range: [seen[0] - 0.6, seen.at(-1) + 0.6], step: 1 };
  const picture = chart(xAxis, { title: "Probability", range: [0, 1.05 * largest(sizes)] }, (x, y) =>
    seen.map((size) => svg("rect", { x: x(size - 0.4), y: y(sizes[size]), width: x(size + 0.4) - x(size - 0.4), height: y(0) - y(sizes[size]), fill: ACCENT },
      tooltip(`${size}: ${sizes[size].toFixed(3)}`))));
  return figure("sizes", `On average ${sizes.reduce((sum, share, size) => sum + share * size, 0).toFixed(1)}.`, picture);
}

section("predictors", "Predictors",
  html("p", {}, `Of ${counted(content.count, "predictor")} of ${content.response}, `,
    median.length === 0 ? "none is more likely to matter than not." : `${whole(median.length)} ${median.length === 1 ? "is" : "are"} more likely to matter than not: `,
    median.length > 0 && [html("strong", {}, median.slice(0, 30).map(({ label }) => label).join(", ")), median.length > 30 ? ", and more." : "."],
    " Predictors that say much the same share their probability, so a low one does not clear them all."),
  columns(420, titled("Inclusion", inclusionFigure()), titled("Coefficients", coefficientFigure())),
  note("Coefficients below are in the table's own units. A level's is its difference from its factor's first level."),
  dataTable([
    { title: "Term", value: (term) => term.label },
    { title: "Probability", value: (term) => term.predictor.probability, show: bar },
    { title: "Error", value: (term) => term.predictor.error, show: fixed(3), hint: "The Monte Carlo standard error of the probability" },
    ...[["Mean", "mean"], ["SD", "sd"], ["2.5%", "low"], ["97.5%", "high"]].map(([title, key]) => ({ title, value: (term) => term[key], show: significant })),
  ], terms));

section("models", "Models",
  columns(420, titled("The likeliest models", modelFigure()), titled("Model size", sizeFigure())),
  plainTable([
    { title: "Predictors", value: ([, names]) => names.join(", ") || "none" },
    { title: "Probability", value: ([probability]) => probability, show: fixed(3) },
  ], content.models.slice(0, 8)));

chainSection("Score", content.rates, predictors, "predictor");
readingSection();
