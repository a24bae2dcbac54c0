// The study, unpacked from the page. render/page_data.py writes it and describes the format.

/**
 * @typedef {[offset: number, length: number, planes: number, differenced: number]} Packed
 * @typedef {"gene" | "term" | "sample" | "module" | "class"} Kind
 * @typedef {{key: string, title: string, kind: string, decimals: number, cells?: Packed, links?: Packed}} Column
 * @typedef {{rows: number, columns: Column[], keys: Partial<Record<Kind, Packed>>}} Frame
 * @typedef {{title: string, about: Kind, absent: string, parts: [string, Frame][]}} Facts
 * @typedef {{title: string, groups: {name: string, color: string, size: number, columns: number[]}[]}} Grouping
 * @typedef {{unit: string, columns: string[], groupings: Grouping[], values: Packed, sds?: Packed}} Profiles
 * @typedef {{names: Packed, x: Packed, y: Packed}} Dots
 * @typedef {{columns: Packed, rows: Packed, box: number[]}} Grid
 * @typedef {Record<"gene" | "ids" | "synonyms" | "name" | "status", Packed>} GeneColumns
 * @typedef {Record<"source" | "term_id" | "term_name" | "url" | "size" | "members", Packed>} TermColumns
 * @typedef {{texts: [number, number][], analysed: number, genes: GeneColumns, terms: TermColumns,
 *   named: Record<"sample" | "module" | "class", [Packed, Packed]>, facts: Facts[], profiles?: Profiles,
 *   tables: Record<string, Frame>, figures: Record<string, {dots: Dots[], grids: Grid[]}>}} Contents
 */

/** @type {Contents} */
let contents;
/** @type {Uint8Array} */
let bytes;
/** @type {string[]} */
let texts;
/** @type {Map<string, Float64Array>} */
const unpacked = new Map();

async function loadStudy() {
  const binary = atob(byId("study").textContent ?? "");
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const decoder = new TextDecoder();
  contents = JSON.parse(decoder.decode(bytes.subarray(bytes.lastIndexOf(0) + 1)));
  texts = contents.texts.flatMap(([start, length]) =>
    decoder.decode(bytes.subarray(start, start + length)).split("\0"),
  );
}

/** Return an array of whole numbers, with NaN where one is missing. @param {Packed} packed */
function numbers(packed) {
  let values = unpacked.get(`${packed}`);
  if (values) return values;
  const [offset, length, planes, differenced] = packed;
  values = new Float64Array(length);
  let last = 0;
  for (let i = 0; i < length; i++) {
    let code = 0;
    for (let plane = planes - 1; plane >= 0; plane--) {
      code = code * 256 + bytes[offset + plane * length + i];
    }
    if (code) last = differenced * last + (code % 2 ? (code - 1) / 2 : -code / 2);
    values[i] = code ? last : Number.NaN;
  }
  unpacked.set(`${packed}`, values);
  return values;
}

/** @param {Packed} packed @param {number} row */
const textAt = (packed, row) => texts[numbers(packed)[row]] ?? "";

/** @param {Packed} packed */
const allTexts = (packed) => Array.from(numbers(packed), (text) => texts[text] ?? "");

/** @template T @param {() => T} make @returns {() => T} */
function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => {
    made ??= make();
    return made;
  };
}

/** What stands for each gene, term, sample, module and class in an address, and its row. */
const catalogue = once(() => {
  const { genes, terms, named } = contents;
  const termIds = allTexts(terms.term_id);
  /** @param {string[]} keys @param {string[]} titles */
  const entry = (keys, titles) => ({ keys, titles, rows: new Map(keys.map((key, i) => [key, i])) });
  /** @param {[Packed, Packed]} pair */
  const namedEntry = ([keys, titles]) => entry(allTexts(keys), allTexts(titles));
  const termKeys = allTexts(terms.source).map((source, i) => `${source}/${termIds[i]}`);
  const symbols = allTexts(genes.gene);
  return {
    gene: entry(symbols, symbols),
    term: entry(termKeys, allTexts(terms.term_name)),
    sample: namedEntry(named.sample),
    module: namedEntry(named.module),
    class: namedEntry(named.class),
  };
});

/** @param {Kind} kind @param {number} row */
const addressOf = (kind, row) => `#${kind}=${encodeURIComponent(catalogue()[kind].keys[row])}`;

/** @param {Kind} kind @param {number} row @param {string} text */
const linkTo = (kind, row, text = catalogue()[kind].titles[row]) =>
  element("a", { href: addressOf(kind, row) }, text);

const termStarts = once(() => {
  const starts = [0];
  for (const size of numbers(contents.terms.size)) starts.push(starts[starts.length - 1] + size);
  return starts;
});

/** @param {number} term */
const genesOfTerm = (term) =>
  numbers(contents.terms.members).subarray(termStarts()[term], termStarts()[term + 1]);

/** @param {number} gene */
const termsOfGene = (gene) =>
  range(termStarts().length - 1).filter((term) => genesOfTerm(term).includes(gene));

/** Return what each row of a frame is about. @param {Frame} frame @param {Kind} kind */
const keysOf = (frame, kind) => numbers(frame.keys[kind] ?? [0, 0, 0, 0]);

/** @type {WeakMap<Float64Array, Map<number, number[]>>} */
const rowIndexes = new WeakMap();

/** Return the rows of a frame that are about one thing. @param {Frame} frame @param {Kind} kind @param {number} row */
function rowsAbout(frame, kind, row) {
  const keys = keysOf(frame, kind);
  let index = rowIndexes.get(keys);
  if (!index) {
    index = new Map();
    for (const [at, key] of keys.entries()) {
      if (!index.get(key)?.push(at)) index.set(key, [at]);
    }
    rowIndexes.set(keys, index);
  }
  return index.get(row) ?? [];
}

/** Return a gene's value in each column of the profiles. @param {Packed} packed @param {number} gene */
function profileOf(packed, gene) {
  const width = packed[1] / contents.analysed;
  return Array.from(numbers(packed).subarray(gene * width, (gene + 1) * width), (v) => v / 100);
}
