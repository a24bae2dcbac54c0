// Elements, numbers as the report writes them, and saving.
// The files of this folder are joined into one script, in the order that render/pages.py gives.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} label @param {() => void} onclick */
const button = (label, onclick) => element("button", { type: "button", onclick }, label);

/** @param {string} text */
const note = (text) => element("p", { className: "note" }, text);

/** @param {number} length */
const range = (length) => Array.from({ length }, (_, i) => i);

const MISSING = "–";
const INFINITE = 1e15;

/** @param {number} value @param {number} decimals */
function numberText(value, decimals = 0) {
  if (Number.isNaN(value)) return MISSING;
  const [whole, fraction] = Math.abs(value).toFixed(decimals).split(".");
  const size = whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
  return (value < 0 ? "−" : "") + (Number.isFinite(value) ? size : "∞");
}

/** @param {number} n @param {string} noun */
const counted = (n, noun) => `${numberText(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} log10 */
function pText(log10) {
  const p = 10 ** log10;
  if (Number.isNaN(p)) return MISSING;
  if (!Number.isFinite(log10)) return "< 10⁻³⁰⁰";
  if (p >= 0.995) return "1";
  if (p >= 0.000995) return p.toPrecision(p >= 0.0495 && p < 0.0505 ? 3 : 2);
  const [mantissa, exponent] = scientific(log10, 1);
  const raised = [...`${-exponent}`].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]).join("");
  return `${mantissa}\u00a0×\u00a010⁻${raised}`;
}

/** @param {number} log10 @param {number} decimals @returns {[string, number]} */
function scientific(log10, decimals) {
  const exponent = Math.floor(log10);
  const mantissa = (10 ** (log10 - exponent)).toFixed(decimals);
  return Number(mantissa) < 10 ? [mantissa, exponent] : [(1).toFixed(decimals), exponent + 1];
}

/** @param {number} share */
function percentText(share) {
  if (Number.isNaN(share)) return MISSING;
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** @param {Blob} blob @param {string} name */
function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name.replace(/[^\p{L}\p{N}.-]+/gu, "-") }).click();
  URL.revokeObjectURL(href);
}

/** Keep a cell from being run as a formula where it is opened or pasted. @param {string} text */
function inert(text) {
  const formula = /^\s*(=|@|[+-][\s+-]*[^\s/+-])/.test(text) && Number.isNaN(Number(text));
  const cell = (formula ? "'" : "") + text.replace(/[\t\r\n]+/g, " ");
  return cell.includes('"') ? `"${cell.replaceAll('"', '""')}"` : cell;
}

/** @param {string} label @param {() => string[]} lines */
function copyButton(label, lines) {
  const made = button(label, async () => {
    const copied = lines().map(inert);
    try {
      await navigator.clipboard.writeText(copied.join("\n"));
      made.textContent = `Copied ${numberText(copied.length)}`;
    } catch {
      made.textContent = "The browser refused; use Download";
    }
    setTimeout(() => made.replaceChildren(label), 2500);
  });
  return made;
}
