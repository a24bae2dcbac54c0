// Finding what a name stands for, and turning names on the page into links.

/** @typedef {{kind: Kind, row: number, via?: string}} Hit */

/** @param {string} name */
const folded = (name) => name.toLowerCase().replace(/^(ens[a-z]*\d+)\.\d+$/, "$1");

/** Genes by symbol, then by identifier, then by old name, so that the surest match is first. */
const genesByName = once(() => {
  /** @type {Map<string, Hit[]>} */
  const index = new Map();
  const { gene, ids, synonyms } = contents.genes;
  for (const column of [gene, ids, synonyms]) {
    for (const [row, names] of allTexts(column).entries()) {
      for (const name of column === gene ? [names] : names.split("|").filter(Boolean)) {
        /** @type {Hit} */
        const hit = { kind: "gene", row, via: column === gene ? "" : name };
        const key = folded(name);
        if (!index.get(key)?.push(hit)) index.set(key, [hit]);
      }
    }
  }
  return index;
});

/** @param {string} name */
function genesNamed(name) {
  const exact = catalogue().gene.rows.get(name);
  const hits = genesByName().get(folded(name)) ?? [];
  return hits.toSorted((a, b) => Number(b.row === exact) - Number(a.row === exact));
}

const termsByTitle = once(() => new Map(catalogue().term.titles.map((title, i) => [title, i])));

/** Return what a label of a figure or a word of a sentence names. @param {string} name @returns {Hit | undefined} */
function thingNamed(name) {
  const { sample, module, gene } = catalogue();
  /** @type {[Kind, number | undefined][]} */
  const tries = [
    ["sample", sample.rows.get(name)],
    ["module", module.rows.get(name.split(" ")[0])],
    ["gene", gene.rows.get(name)],
    ["term", termsByTitle().get(name)],
  ];
  const [kind, row] = tries.find(([, found]) => found !== undefined) ?? [];
  return kind && row !== undefined ? { kind, row } : undefined;
}

/** Link the terms in quotes, and the genes, modules and samples, of a sentence. @param {Element} sentence */
function linkNames(sentence) {
  const groups = contents.profiles?.groupings.flatMap((by) => by.groups.map(({ name }) => name));
  for (const node of [...sentence.childNodes]) {
    if (!(node instanceof Text)) continue;
    const pieces = node.data.split(/((?<=["“])[^"“”]+(?=["”](?!\w))(?<!\s)|\w+(?:[-.]\w+)*)/);
    const linked = pieces.map((piece, i) => {
      // An ordinary word, a number or a group's label can be spelt like a name.
      const opens = i === 1 || /[.:?] $/.test(pieces[i - 1] ?? "");
      const plain = /^[\d.]+$|^.$|^[a-z]+$/.test(piece) || (opens && /^[A-Z][a-z]*$/.test(piece));
      const isQuoted = /["“]$/.test(pieces[i - 1] ?? "");
      const hit = i % 2 && (isQuoted || !plain) && !groups?.includes(piece) && thingNamed(piece);
      return hit ? linkTo(hit.kind, hit.row, piece) : piece;
    });
    node.replaceWith(...linked);
  }
}
