// The search box.

const MOST_HITS = 30;

const searchable = once(() =>
  /** @type {Kind[]} */ (["sample", "module", "gene", "class", "term"]).map((kind) => {
    const { keys, titles } = catalogue()[kind];
    const ids = kind === "term" ? allTexts(contents.terms.term_id) : keys;
    const more = kind === "gene" ? allTexts(contents.genes.name) : titles;
    const lower = (/** @type {string[]} */ all) => all.map((text) => text.toLowerCase());
    return { kind, ids: lower(ids), titles: lower(titles), more: lower(more) };
  }),
);

/** Return exact matches, then names that start with the query, then those that hold its words. @param {string} typed */
function search(typed) {
  const query = typed.toLowerCase();
  const words = query.split(/\s+/);
  /** @type {(Hit & {length: number})[][]} */
  const [exact, starting, holding] = [[], [], []];
  for (const { kind, ids, titles, more } of searchable()) {
    for (let row = 0; row < titles.length; row++) {
      const title = titles[row];
      // A gene that was not analysed is rarely the one that is being typed.
      const length = title.length + (kind === "gene" && row >= contents.analysed ? 100 : 0);
      if (title === query || ids[row] === query) exact.push({ kind, row, length: 0 });
      else if (title.startsWith(query)) starting.push({ kind, row, length });
      else if (query.length > 2 && words.every((word) => more[row].includes(word))) {
        holding.push({ kind, row, length: length + (kind === "gene" ? more[row].length : 0) });
      }
    }
  }
  const genes = genesNamed(typed);
  const shortest = (/** @type {typeof exact} */ hits) => hits.sort((a, b) => a.length - b.length);
  /** @type {Hit[]} */
  const hits = [
    ...genes.filter(({ via }) => !via),
    ...exact,
    ...genes,
    ...shortest(starting),
    ...shortest(holding),
  ];
  const seen = new Set();
  return hits.filter(({ kind, row }) => !seen.has(kind + row) && seen.add(kind + row));
}

/** @param {Hit} hit */
function hitLink({ kind, row, via }) {
  const link = linkTo(kind, row);
  const what = kind === "term" ? textAt(contents.terms.source, row) : kind;
  const unused = kind === "gene" && row >= contents.analysed ? "not analysed" : "";
  link.append(
    element("small", {}, [what, via && `also ${via}`, unused].filter(Boolean).join(", ")),
  );
  return link;
}

/** @param {string} typed */
function answers(typed) {
  const names = [...new Set(typed.split(/[\s,;]+/).filter(Boolean))];
  const known = names.filter((name) => genesNamed(name).length).length;
  const hits = search(typed);
  /** @type {HTMLElement[]} */
  const shown = hits.slice(0, MOST_HITS).map(hitLink);
  if (names.length > 1 && known > (hits.length ? names.length - 1 : 0)) {
    shown.unshift(
      element("a", { href: listAddress(names) }, `Show these ${names.length} as a list of genes`),
    );
  }
  if (hits.length > MOST_HITS)
    shown.push(
      note(`The best ${MOST_HITS} of ${numberText(hits.length)}. Type on to narrow them.`),
    );
  return shown.length
    ? shown
    : [note("No gene, term or sample of that name is known to this report.")];
}

function setUpSearch() {
  const [input, found] = [/** @type {HTMLInputElement} */ (byId("search")), byId("found")];
  const answer = () =>
    found.replaceChildren(...(input.value.trim() ? answers(input.value.trim()) : []));
  input.addEventListener("input", answer);
  input.addEventListener("click", answer);
  input.addEventListener("paste", (event) => {
    // A box of one line may drop the breaks between the lines of a pasted column.
    const pasted = event.clipboardData?.getData("text") ?? "";
    event.preventDefault();
    input.setRangeText(
      pasted.replace(/\s+/g, " "),
      input.selectionStart ?? 0,
      input.selectionEnd ?? 0,
      "end",
    );
    answer();
  });
  byId("finder").addEventListener("keydown", (event) => {
    const stops = [input, ...found.querySelectorAll("a")];
    const at = stops.indexOf(/** @type {HTMLInputElement} */ (event.target));
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[at + step]?.focus();
    if (step || (event.key === "Enter" && !at)) event.preventDefault();
    if (event.key === "Enter" && !at) stops[1]?.click();
    if (event.key === "Escape") found.replaceChildren();
  });
  document.addEventListener("click", ({ target }) => target !== input && found.replaceChildren());
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      input.select();
      input.focus();
    }
  });
  byId("finder").hidden = false;
  // Built now, in turns, so that the first key pressed has its answer at once.
  for (const build of [genesByName, searchable]) setTimeout(build);
}
