// Tables that filter, sort, copy and download over all their rows.

/**
 * A column of any table. `value` orders it; `text` is what is shown; `plain` is what is saved.
 * @typedef {{title: string, kind: string, value: (row: number) => number | string,
 *   text: (row: number) => string, plain: (row: number) => string,
 *   cell?: (row: number) => (Node | string)[], holdsGenes?: boolean}} Field
 */

const PAGE_ROWS = 50;
const GENES_IN_A_CELL = 12;

/** @param {string} title @param {(row: number) => string} text @param {Partial<Field>} more @returns {Field} */
const textField = (title, text, more = {}) => ({
  title,
  kind: "text",
  value: text,
  text,
  plain: text,
  ...more,
});

/** @param {Field} field */
const isNumeric = (field) => field.kind !== "text" && field.kind !== "long";

/** @param {Frame} frame @param {Column} column @returns {Field} */
function fieldOf(frame, column) {
  const { key, title, kind, decimals, cells } = column;
  if (!cells || kind === "text" || kind === "long") {
    const ofTerms = contents.terms[/** @type {"source" | "term_name"} */ (key)];
    const text = (/** @type {number} */ row) =>
      cells ? textAt(cells, row) : textAt(ofTerms, keysOf(frame, "term")[row]);
    const cell = (/** @type {number} */ row) => linkedCell(frame, column, row, text(row));
    return textField(title, text, { kind, cell, holdsGenes: key === "gene" });
  }
  const value = (/** @type {number} */ row) => {
    const whole = numbers(cells)[row];
    return Math.abs(whole) >= INFINITE ? whole * Infinity : whole / 10 ** decimals;
  };
  const write = { p: pText, percent: percentText }[kind] ?? ((v) => numberText(v, decimals));
  const text = (/** @type {number} */ row) => write(value(row));
  const plain = (/** @type {number} */ row) => {
    const v = value(row);
    if (Number.isNaN(v)) return "";
    if (kind !== "p") return `${v}`;
    return Number.isFinite(v) ? scientific(v, 2).join("e") : "0";
  };
  const cell = (/** @type {number} */ row) => linkedCell(frame, column, row, text(row));
  return { title, kind, value, text, plain, cell };
}

/** @param {Frame} frame @param {Column} column @param {number} row @param {string} text */
function linkedCell(frame, { key, links }, row, text) {
  if (!text) return [MISSING];
  const kind = /** @type {Kind} */ (key === "term_name" ? "term" : key);
  const thing = keysOf(frame, kind)[row];
  if (thing >= 0) return [linkTo(kind, thing, text)];
  const href = links && textAt(links, row);
  if (href && (!href.startsWith("#") || byId(href.slice(1)))) {
    return [element("a", { href, rel: "noreferrer" }, text)];
  }
  return /genes$/.test(key) ? geneLinks(text.split(", ")) : [text];
}

/** @param {string[]} names */
function geneLinks(names) {
  const links = names.slice(0, GENES_IN_A_CELL).flatMap((name, i) => {
    const row = catalogue().gene.rows.get(name);
    return [i ? ", " : "", row === undefined ? name : linkTo("gene", row)];
  });
  if (names.length <= GENES_IN_A_CELL) return links;
  return [...links, " … ", element("a", { href: listAddress(names) }, `all ${names.length}`)];
}

/** @param {string[]} names */
const listAddress = (names) => `#genes=${names.map(encodeURIComponent).join(",")}`;

/** Return a field whose row i is row `at(i)` of another, or empty. @param {Field} field @param {(row: number) => number | undefined} at @returns {Field} */
function through(field, at) {
  /** @template T @param {(row: number) => T} read @param {T} empty */
  const via = (read, empty) => (/** @type {number} */ row) => {
    const own = at(row);
    return own === undefined ? empty : read(own);
  };
  return {
    ...field,
    value: via(field.value, isNumeric(field) ? Number.NaN : ""),
    text: via(field.text, MISSING),
    plain: via(field.plain, ""),
    cell: field.cell && via(field.cell, [MISSING]),
  };
}

/** @param {Field} field @param {number} sign @param {number[]} rows */
function sortedBy(field, sign, rows) {
  const values = new Map(rows.map((row) => [row, field.value(row)]));
  const collator = new Intl.Collator("en", { numeric: true });
  return rows.toSorted((first, second) => {
    const [a, b] = [values.get(first), values.get(second)];
    if (typeof a !== "number" || typeof b !== "number")
      return sign * collator.compare(`${a}`, `${b}`);
    return Number(Number.isNaN(a)) - Number(Number.isNaN(b)) || sign * (a - b) || 0;
  });
}

/** @param {Field[]} fields @param {number} row */
function tableRow(fields, row) {
  const cells = fields.map((field) => {
    const className = isNumeric(field) ? "n" : field.kind;
    const cell = element("td", { className }, ...(field.cell?.(row) ?? [field.text(row)]));
    cell.dataset.title = field.title;
    return cell;
  });
  return element("tr", {}, ...cells);
}

/** Return a table with its tools. @param {string} name @param {Field[]} fields @param {number[]} all */
function liveTable(name, fields, all) {
  let [ordered, rows] = [all, all];
  const body = element("tbody");
  const status = element("span", { role: "status", className: "note" });
  const filter = element("input", {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter rows",
  });
  /** @type {HTMLButtonElement} */
  const more = button("Show more", () => showUpTo(4 * body.rows.length));
  const searched = fields.filter((field) => !isNumeric(field));

  /** @param {number} n */
  function showUpTo(n) {
    body.append(...rows.slice(body.rows.length, n).map((row) => tableRow(fields, row)));
    more.hidden = body.rows.length === rows.length;
    const shown = more.hidden ? "" : `${numberText(body.rows.length)} shown of `;
    status.textContent = rows.length ? shown + counted(rows.length, "row") : "No row matches.";
  }
  function refresh() {
    const query = filter.value.trim().toLowerCase();
    const holds = (/** @type {number} */ row) =>
      searched.some((field) => field.text(row).toLowerCase().includes(query));
    rows = query ? ordered.filter(holds) : ordered;
    body.replaceChildren();
    showUpTo(PAGE_ROWS);
  }
  const headings = fields.map((field) => {
    const heading = element("th", { scope: "col", className: isNumeric(field) ? "n" : "" });
    const sort = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      ordered = sortedBy(field, sign, all);
      refresh();
    };
    heading.append(all.length > 2 ? button(field.title, sort) : field.title);
    return heading;
  });
  function download() {
    const lines = rows.map((row) => fields.map((field) => field.plain(row)));
    lines.unshift(fields.map(({ title }) => title));
    save(new Blob(lines.map((cells) => `${cells.map(inert).join("\t")}\n`)), `${name}.tsv`);
  }
  const genes = fields.find((field) => field.holdsGenes);
  const copy = genes ? [copyButton("Copy genes", () => rows.map(genes.plain))] : [];
  const tools = element(
    "div",
    { className: "tools" },
    status,
    filter,
    ...copy,
    button("Download", download),
  );
  tools.hidden = all.length < 3;
  filter.hidden = all.length <= 8;
  filter.addEventListener("input", refresh);
  refresh();
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  const box = element("div", { className: "scroll", tabIndex: 0 }, table, more);
  return element("div", { className: "live" }, tools, box);
}

/** Put the whole table in the place of its first rows. @param {Element} box */
function setUpTable(box) {
  const [frame, first] = [contents.tables[box.id], box.querySelector(":scope > .scroll")];
  if (!frame || !first) return;
  const fields = frame.columns.map((column) => fieldOf(frame, column));
  box.querySelector(".caption .muted")?.remove();
  first.replaceWith(liveTable(box.id, fields, range(frame.rows)));
}
