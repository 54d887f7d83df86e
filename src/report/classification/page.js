// The sections of a classifier's report.

const MOST_DRAWN = 25, MOST_CURVES = SERIES.length;

const { classes, assessment } = content;
const isBinary = classes.length === 2;
const coefficients = content.coefficients.map(([term, of, [mean, sd, low, high, ratio, ratioLow, ratioHigh, rHat, bulk, tail]]) =>
  ({ term, of, mean, sd, low, high, ratio, ratioLow, ratioHigh, rHat, bulk, tail, label: isBinary ? term : `${of}: ${term}` }));
const method = assessment.method === "held-out" ? "held-out rows" : "leave-one-out";
const unit = (title) => ({ title, range: [0, 1] });
const diagonal = (x, y) => line([[x(0), y(0)], [x(1), y(1)]], SOFT, { "stroke-dasharray": "4 3" });

function rocFigure() {
  const shown = [...classes.keys()].filter((place) => assessment.roc_auc[place] !== null && (place > 0 || !isBinary)).slice(0, MOST_CURVES);
  const picture = chart(unit("False positive rate"), unit("True positive rate"), (x, y) => [diagonal(x, y), shown.map((place, row) => [
    line(content.curves[place].map(([a, b]) => [x(a), y(b)]), SERIES[row], { "stroke-width": 2 }),
    svg("text", { x: x(0.98), y: y(0) - 10 - 16 * (shown.length - 1 - row), "text-anchor": "end", fill: SERIES[row] },
      `${clipped(classes[place])}: AUC ${assessment.roc_auc[place].toFixed(3)}`),
  ])]);
  return figure("roc", `Each class against the others${classes.length > MOST_CURVES ? `, for the first ${MOST_CURVES}` : ""}.`, picture);
}

function calibrationFigure() {
  const picture = chart(unit("Predicted probability"), unit("Share that came true"), (x, y) => [diagonal(x, y),
    content.calibration.map(([predicted, observed, count]) => {
      // Wilson's interval.
      const middle = (observed * count + 1.92) / (count + 3.84), reach = (1.96 * Math.sqrt(count * observed * (1 - observed) + 0.96)) / (count + 3.84);
      return svg("g", { fill: ACCENT }, tooltip(counted(count, "prediction")),
        svg("path", { d: `M${x(predicted)},${y(middle - reach)}V${y(middle + reach)}`, stroke: ACCENT }),
        svg("circle", { cx: x(predicted), cy: y(observed), r: 3.5 }));
    })]);
  return figure("calibration", "Predictions in ten bins, with 95% intervals. Honest probabilities lie on the diagonal.", picture);
}

const confusion = plainTable([
  { title: "True class, and predicted:", value: (row) => classes[row] },
  ...classes.map((title, column) => ({ title, value: (row) => assessment.confusion[row][column],
    show: (count, row) => (row === column ? html("strong", {}, whole(count)) : whole(count)) })),
], [...classes.keys()]);

section("assessment", "How well it predicts", html("p", {}, content.sentences.join(" ")),
  columns(420, titled(`ROC, by ${method}`, rocFigure()), titled(`Calibration, by ${method}`, calibrationFigure())),
  columns(420, titled(`Confusion matrix, by ${method}`, html("div", { class: "scroll" }, confusion)), classes.length < 8 && html("div")));

const clearest = coefficients.filter(({ term }) => term !== "intercept").sort((a, b) => Math.abs(b.mean / b.sd) - Math.abs(a.mean / a.sd));
section("coefficients", "Coefficients",
  note(`${isBinary ? `The model gives the log odds that ${content.name} is ${classes[1]}.` : `Each class of ${content.name} has its own coefficients.`} `
    + `Means are for one standard deviation of the term. Odds ratios are for one of its own units, against ${classes[0]}.`),
  figure("coefficients", `Means and 95% intervals${clearest.length > MOST_DRAWN ? `, for the clearest ${MOST_DRAWN}` : ""}.`,
    intervalChart(clearest.slice(0, MOST_DRAWN), "Log odds, for one standard deviation")),
  dataTable([
    { title: "Term", value: (own) => own.term },
    { title: "Class", value: (own) => own.of },
    ...[["Mean", "mean"], ["SD", "sd"], ["Odds ratio", "ratio"], ["2.5%", "ratioLow"], ["97.5%", "ratioHigh"]].map(([title, key]) =>
      ({ title, value: (own) => own[key], show: significant })),
    { title: "R-hat", value: (own) => own.rHat, show: (value) => (value > 100 ? "stuck" : value.toFixed(3)) },
    { title: "Bulk ESS", value: (own) => own.bulk, show: whole },
    { title: "Tail ESS", value: (own) => own.tail, show: whole },
  ], coefficients.toSorted((a, b) => (a.term === "intercept") - (b.term === "intercept") || (a.of === classes[0]) - (b.of === classes[0]))));

chainSection("Log posterior, up to a constant", content.rates);
readingSection();
