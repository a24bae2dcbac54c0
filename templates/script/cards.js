// What the page says of one gene, term, sample, module or class, and of a list of genes.

/** @param {string} title @param {(Node | string)[]} content */
const part = (title, ...content) => (content.length ? [element("h3", {}, title), ...content] : []);

/** @param {Facts} facts @param {Kind} kind @param {number} thing */
function factsTable({ title, absent, parts }, kind, thing) {
  /** @type {{label: string, fields: Field[], row?: number}[]} */
  const found = parts.flatMap(([label, frame]) => {
    const fields = frame.columns.map((column) => {
      const modules = column.key === "module" && frame.keys.module;
      const inFull =
        modules && through(nameField("module", "Module"), (at) => numbers(modules)[at]);
      return inFull || fieldOf(frame, column);
    });
    const rows = rowsAbout(frame, kind, thing);
    if (!rows.length) return label && absent ? [{ label: `${label}: ${absent}`, fields }] : [];
    return rows.map((row) => ({ label, fields, row }));
  });
  if (!found.length) return absent ? part(title, note(absent)) : [];
  const fields = found[0].fields.map((first, at) => {
    /** @param {number} i */
    const own = (i) => through(found[i].fields[at], () => found[i].row);
    /** @type {Field} */
    const joined = {
      ...first,
      value: (i) => own(i).value(i),
      text: (i) => own(i).text(i),
      plain: (i) => own(i).plain(i),
      cell: (i) => own(i).cell?.(i) ?? [],
    };
    return joined;
  });
  if (found[0].label) fields.unshift(textField("Comparison", (i) => found[i].label));
  return part(title, liveTable(title, fields, range(found.length)));
}

/** @param {Kind} kind @param {number} row */
const factsAbout = (kind, row) =>
  contents.facts
    .filter(({ about }) => about === kind)
    .flatMap((facts) => factsTable(facts, kind, row));

/** Return the leading columns of each comparison's table on genes or terms. @param {Kind} kind @param {string[]} keys */
function resultFields(kind, keys) {
  const [tests] = contents.facts.filter(({ about }) => about === kind);
  return (tests?.parts ?? []).flatMap(([label, frame]) =>
    frame.columns
      .filter(({ key }) => label && keys.includes(key))
      .map((column) => ({
        ...through(fieldOf(frame, column), (thing) => rowsAbout(frame, kind, thing)[0]),
        title: `${label}: ${column.title}`,
      })),
  );
}

/** @param {Kind} kind @param {string} title */
const nameField = (kind, title) =>
  textField(title, (row) => catalogue()[kind].titles[row], {
    cell: (row) => [linkTo(kind, row)],
    holdsGenes: kind === "gene",
  });

/** A table and a heatmap of some genes. @param {string} name @param {number[]} genes */
function geneList(name, genes) {
  const results = resultFields("gene", ["log2_fold_change", "adjusted_p_value"]);
  const fields = [nameField("gene", "Gene"), ...results];
  const analysed = genes.filter((gene) => gene < contents.analysed);
  if (analysed.length < genes.length)
    fields.push(textField("Note", (row) => textAt(contents.genes.status, row)));
  fields.push(textField("Name", (row) => textAt(contents.genes.name, row), { kind: "long" }));
  const { profiles } = contents;
  const heatmap = profiles && analysed.length ? [listHeatmap(name, analysed, profiles)] : [];
  return genes.length ? [liveTable(name, fields, genes), ...heatmap] : [];
}

/** Sort genes by p, in the comparison that a class's key starts with or else the first. @param {number[]} genes */
function bestFirst(genes, key = "") {
  const fields = resultFields("gene", ["p_value"]);
  const p =
    fields.find(({ title }) => key.startsWith(`${title.slice(0, -": p".length)}/`)) ?? fields[0];
  return p ? sortedBy(p, 1, genes) : genes;
}

/** @param {number} gene */
function geneCard(gene) {
  const { name, ids, synonyms, status } = contents.genes;
  const listed = (/** @type {string} */ title, /** @type {Packed} */ column) =>
    textAt(column, gene) &&
    `${title}: ${[...new Set(textAt(column, gene).split("|").filter(Boolean))].join(", ")}.`;
  const about = [
    textAt(name, gene) && `${textAt(name, gene)}.`,
    listed("Identifiers", ids),
    listed("Other names", synonyms),
  ];
  const opening = [
    note(about.join(" ")),
    element("p", { className: "status" }, textAt(status, gene)),
  ];
  if (gene >= contents.analysed) return opening;
  const sizes = numbers(contents.terms.size);
  const terms = termsOfGene(gene).sort((a, b) => sizes[a] - sizes[b]);
  /** @type {Field[]} */
  const fields = [
    nameField("term", "Term"),
    textField("Source", (row) => textAt(contents.terms.source, row)),
    textField("Genes", (row) => `${sizes[row]}`, { kind: "integer", value: (row) => sizes[row] }),
    ...resultFields("term", ["verdict"]),
  ];
  return [
    ...opening,
    ...(contents.profiles ? [genePlot(gene, contents.profiles)] : []),
    ...factsAbout("gene", gene),
    ...part(
      "Its terms, smallest first",
      terms.length ? liveTable("terms", fields, terms) : note("It is in no term."),
    ),
  ];
}

/** @param {number} term */
function termCard(term) {
  const { source, term_id, url } = contents.terms;
  const [genes, id] = [[...genesOfTerm(term)], textAt(term_id, term)];
  const href = textAt(url, term).split("\n").join(id);
  const opening = element("p", { className: "status" }, `${textAt(source, term)}, `);
  opening.append(href ? element("a", { href, rel: "noreferrer" }, id) : id);
  opening.append(genes.length ? `. It has ${counted(genes.length, "analysed gene")}.` : ".");
  return [
    opening,
    ...factsAbout("term", term),
    ...part("Its genes", ...geneList(id, bestFirst(genes))),
  ];
}

/** @param {number} sample */
function sampleCard(sample) {
  const name = catalogue().sample.keys[sample];
  /** @param {(marks: Contents["figures"][string]) => Packed[]} names @param {number} most */
  const showing = (names, most) =>
    Object.entries(contents.figures)
      .filter(([, marks]) => names(marks).some((packed) => allTexts(packed).includes(name)))
      .slice(0, most)
      .map(([id]) => byId(id));
  const asDot = showing(({ dots }) => dots.map((each) => each.names), 5);
  const asColumn = showing(({ grids }) => grids.map((each) => each.columns), 2);
  const figures = [];
  for (const figure of new Set([...asDot, ...asColumn])) {
    const svg = /** @type {SVGElement} */ (figure.querySelector("svg")?.cloneNode(true));
    const marks = marksOf(figure.id);
    svg.querySelector(".pointer")?.remove();
    for (const inner of svg.querySelectorAll("[id]")) inner.removeAttribute("id");
    const own = everyMark(marks).filter((mark) => mark.name === name);
    svg.append(
      shape(
        "g",
        { class: "found", fill: "none", stroke: "#111", "stroke-width": 2 },
        ...own.map(outline),
      ),
    );
    const title = element(
      "a",
      { href: `#${figure.id}` },
      figure.querySelector("figcaption b")?.textContent ?? "",
    );
    figures.push(liveFigure(svg, `${figure.id}-${name}`, [title], marks));
  }
  return [...factsAbout("sample", sample), ...part("Where it lies (outlined)", ...figures)];
}

/** @param {"module" | "class"} kind @param {number} row */
function groupCard(kind, row) {
  // A module is made of genes, and a class of terms.
  const unit = kind === "module" ? "gene" : "term";
  const members = contents.facts
    .filter(({ about }) => about === (kind === "module" ? "gene" : "class"))
    .flatMap(({ parts }) => parts)
    .flatMap(([, frame]) => rowsAbout(frame, kind, row).map((at) => keysOf(frame, unit)[at]))
    .filter((member) => member >= 0);
  const known =
    kind === "module"
      ? members
      : bestFirst(
          [...new Set(members.flatMap((term) => [...genesOfTerm(term)]))],
          catalogue().class.keys[row],
        );
  const key = catalogue()[kind].keys[row];
  const drawn = byId(`${kind}-${key}`)
    ? [element("p", {}, element("a", { href: `#${kind}-${key}` }, "See its figure in the report"))]
    : [];
  return [...drawn, ...factsAbout(kind, row), ...part("Its genes", ...geneList(key, known))];
}

/** @param {string[]} names */
function listCard(names) {
  const hits = names.map((name) => genesNamed(name));
  const unknown = names.filter((_, i) => !hits[i].length);
  const renamed = names.flatMap((name, i) =>
    hits[i][0]?.via ? [`${name} as ${catalogue().gene.keys[hits[i][0].row]}`] : [],
  );
  const genes = [...new Set(hits.flatMap((found) => (found.length ? [found[0].row] : [])))];
  return [
    ...(unknown.length
      ? [element("p", { className: "status" }, `Not recognised: ${unknown.join(", ")}.`)]
      : []),
    ...(renamed.length ? [note(`Read ${renamed.join(", ")}.`)] : []),
    ...geneList("genes", genes),
  ];
}

/** Return the title and the content for an address, if it asks for a card. @param {string} hash @returns {[string, string, (Node | string)[]] | undefined} */
function cardAt(hash) {
  const [, asked, value] = /^#(genes|gene|term|sample|module|class)=(.*)$/.exec(hash) ?? [];
  if (!asked) return undefined;
  const decoded = (/** @type {string} */ text) =>
    new URLSearchParams(`_=${text.replaceAll("+", "%2B")}`).get("_") ?? "";
  if (asked === "genes") {
    const names = value.split(",").map(decoded).filter(Boolean);
    return ["List", counted(names.length, "gene"), listCard(names)];
  }
  const [kind, key] = [/** @type {Kind} */ (asked), decoded(value)];
  const row =
    catalogue()[kind].rows.get(key) ?? (kind === "gene" ? genesNamed(key)[0]?.row : undefined);
  if (row === undefined) return [kind, key, [note(`This report knows no ${kind} of that name.`)]];
  const content =
    kind === "module" || kind === "class"
      ? groupCard(kind, row)
      : { gene: geneCard, term: termCard, sample: sampleCard }[kind](row);
  return [kind, catalogue()[kind].titles[row], content];
}
