// The plots that the page draws on request: one gene by group, and a heatmap of a list.

const PLOT_WIDTH = 620;
const INK = "#1c2733";
const HEAT = ["#16467f", "#4f93c6", "#b4d3e7", "#f9f9f7", "#f7c2a5", "#d7644c", "#8c1c24"];
const HEATMAP_GENES = 300;

/** @param {string} title @param {number} height @param {SVGElement[]} shapes */
function drawing(title, height, shapes) {
  const size = { width: PLOT_WIDTH, height, viewBox: `0 0 ${PLOT_WIDTH} ${height}` };
  const font = {
    "font-family": "Report Sans, Liberation Sans, Arial, sans-serif",
    "font-size": 12,
  };
  return shape("svg", { ...size, ...font, fill: INK, role: "img", "aria-label": title }, ...shapes);
}

/** @param {number} x @param {number} y @param {string} text @param {Record<string, string | number>} look */
const label = (x, y, text, look = {}) => shape("text", { x, y: y + 4, ...look }, text);

/** @param {string} text @param {number} most */
const cutInside = (text, most) =>
  text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text;

/** @param {number[]} values */
function meanOf(values) {
  const known = values.filter(Number.isFinite);
  return known.reduce((sum, value) => sum + value, 0) / known.length;
}

/** @param {number} low @param {number} high */
function roundTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * ([1, 2, 5].find((size) => 6 * size * power >= high - low) ?? 10);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1).map((i) => (first + i) * step);
}

/** A line for each group: its samples and their mean, or its mean and SD. @param {number} gene @param {Profiles} profiles */
function genePlot(gene, { unit, columns, groupings, values: packed, sds: packedSds }) {
  const name = catalogue().gene.keys[gene];
  const values = profileOf(packed, gene);
  const sds = packedSds ? profileOf(packedSds, gene) : values.map(() => 0);
  const ends = values
    .flatMap((v, i) => [v - (sds[i] || 0), v + (sds[i] || 0)])
    .filter(Number.isFinite);
  const pad = 0.05 * (Math.max(...ends) - Math.min(...ends)) || 0.5;
  const [low, high, left] = [Math.min(...ends) - pad, Math.max(...ends) + pad, 210];
  const x = (/** @type {number} */ v) =>
    left + ((v - low) / (high - low)) * (PLOT_WIDTH - left - 12);
  const dots = {
    names: /** @type {string[]} */ ([]),
    x: /** @type {number[]} */ ([]),
    y: /** @type {number[]} */ ([]),
  };
  const shapes = [];
  let y = 10;
  for (const { title, groups } of groupings) {
    shapes.push(label(4, y, cutInside(title, 80), { "font-weight": "bold" }));
    for (const group of groups) {
      y += 22;
      const text = `${cutInside(group.name, 28)} (${numberText(group.size)})`;
      shapes.push(label(left - 8, y, text, { "text-anchor": "end" }));
      const known = group.columns.filter((column) => Number.isFinite(values[column]));
      if (!known.length) shapes.push(label(left, y, "no value", { fill: "#5b6875" }));
      for (const [i, column] of known.entries()) {
        const [value, sd] = [values[column], sds[column] || 0];
        const cy = packedSds ? y : y + (((i * 0.618 + 0.5) % 1) - 0.5) * 10;
        const bar = `M${x(value - sd)} ${cy}H${x(value + sd)}`;
        if (sd) shapes.push(shape("path", { d: bar, stroke: group.color, "stroke-width": 2 }));
        shapes.push(shape("circle", { cx: x(value), cy, r: 4, fill: group.color }));
        dots.names.push(
          sd ? `${group.name}: ${numberText(value, 2)} ± ${numberText(sd, 2)}` : columns[column],
        );
        dots.x.push(x(value));
        dots.y.push(cy);
      }
      const mean = meanOf(known.map((column) => values[column]));
      if (known.length > 1)
        shapes.push(shape("path", { d: `M${x(mean)} ${y - 8}v16`, stroke: INK }));
    }
    y += 26;
  }
  for (const tick of roundTicks(low, high)) {
    shapes.unshift(shape("path", { d: `M${x(tick)} 18V${y - 12}`, stroke: "#e2e7ec" }));
    shapes.push(
      label(x(tick), y - 2, `${+tick.toFixed(3)}`.replace("-", "−"), { "text-anchor": "middle" }),
    );
  }
  shapes.push(label((left + PLOT_WIDTH) / 2, y + 16, unit, { "text-anchor": "middle" }));
  const caption = packedSds
    ? "A dot is a group’s mean, and its line one standard deviation either side."
    : "A dot is a sample, and an upright line its group’s mean.";
  const svg = drawing(`${name} by group`, y + 28, shapes);
  return liveFigure(svg, name, [`${caption} The number of samples is in brackets.`], {
    dots: [dots],
    grids: [],
  });
}

/** @param {number} z */
function heatColor(z) {
  if (Number.isNaN(z)) return "#d9d9d9";
  const at = ((Math.max(-2.5, Math.min(2.499, z)) + 2.5) / 5) * (HEAT.length - 1);
  const [from, to] = HEAT.slice(Math.floor(at));
  const parts = [1, 3, 5].map((i) => {
    const [a, b] = [from, to].map((color) => Number.parseInt(color.slice(i, i + 2), 16));
    return Math.round(a + (at % 1) * (b - a));
  });
  return `rgb(${parts})`;
}

/** Each column's distance from the gene's mean, in the SD of the gene's samples. @param {number} gene @param {Profiles} profiles */
function zScores(gene, { groupings, values: packed, sds }) {
  const values = profileOf(packed, gene);
  const spread = sds ? profileOf(sds, gene) : values.map(() => 0);
  const weighted = groupings[0].groups.flatMap(({ columns, size }) =>
    columns.filter((i) => Number.isFinite(values[i])).map((i) => [i, sds ? size : 1]),
  );
  const average = (/** @type {(column: number) => number} */ of) =>
    weighted.reduce((sum, [i, n]) => sum + n * of(i), 0) /
    weighted.reduce((sum, [, n]) => sum + n, 0);
  const mean = average((i) => values[i]);
  const sd = Math.sqrt(average((i) => (values[i] - mean) ** 2 + (spread[i] || 0) ** 2));
  return values.map((value) => (value - mean) / (sd || 1));
}

/** @param {string} name @param {number[]} all @param {Profiles} profiles */
function listHeatmap(name, all, profiles) {
  const genes = all.slice(0, HEATMAP_GENES);
  const groupings = profiles.groupings.slice(0, profiles.sds ? undefined : 1);
  const groups = groupings.flatMap((by) => by.groups);
  const order = groups.flatMap((group) => group.columns);
  const titles = groups.map((group) =>
    cutInside(profiles.sds ? profiles.columns[group.columns[0]] : group.name, 26),
  );
  const [left, top] = [110, 24 + 5 * Math.max(...titles.map((title) => title.length))];
  const across = Math.min(40, (PLOT_WIDTH - left - 90) / order.length);
  const down = genes.length > 60 ? Math.max(2, 600 / genes.length) : 13;
  const names = genes.map((gene) => catalogue().gene.keys[gene]);
  const shapes = [];
  let x = left;
  for (const [i, group] of groups.entries()) {
    const width = across * group.columns.length;
    const turn = { transform: `rotate(-60 ${x + width / 2} ${top - 14})`, "font-size": 10 };
    shapes.push(label(x + width / 2, top - 14, titles[i], turn));
    shapes.push(shape("rect", { x, y: top - 9, width: width - 1, height: 6, fill: group.color }));
    x += width;
  }
  for (const [row, gene] of genes.entries()) {
    const [z, y] = [zScores(gene, profiles), top + row * down];
    if (down >= 10)
      shapes.push(
        label(left - 5, y + down / 2, cutInside(names[row], 16), {
          "text-anchor": "end",
          "font-size": 11,
        }),
      );
    const cells = order.map((column, i) =>
      shape("rect", {
        x: left + i * across,
        y,
        width: across,
        height: down,
        fill: heatColor(z[column]),
      }),
    );
    shapes.push(shape("g", { "shape-rendering": "crispEdges" }, ...cells));
  }
  const box = [left, top, across * order.length, down * genes.length];
  const some =
    genes.length < all.length
      ? ` The first ${genes.length} of ${counted(all.length, "gene")} are drawn.`
      : "";
  const caption =
    `Columns are ${profiles.sds ? "the means of groups" : "samples"}. Red is above a gene’s mean and blue below; ` +
    `the darkest colours are 2.5 standard deviations or more, and grey is no value.${some}`;
  const grid = { columns: order.map((column) => profiles.columns[column]), rows: names, box };
  const svg = drawing(`Heatmap of ${name}`, top + box[3] + 6, shapes);
  return liveFigure(svg, name, [caption], { dots: [], grids: [grid] });
}
