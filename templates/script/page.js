// Addresses, the panel that shows a card, the theme, and the start.

/** How far each card that was left had been scrolled. @type {Map<string, number>} */
const scrolled = new Map();
let shownCard = "";
/** @type {Element | null} */
let lastFocus = null;

/** @param {string} hash */
function go(hash) {
  if (hash === location.hash) follow();
  else if (hash) location.hash = hash;
}

/** Open the folds around a place in the report; the browser scrolls to what is already open. @param {string} hash */
function reveal(hash) {
  const target = byId(hash.slice(1));
  let wasFolded = false;
  for (
    let fold = target?.closest("details");
    fold;
    fold = fold.parentElement?.closest("details") ?? null
  ) {
    wasFolded ||= !fold.open;
    fold.open = true;
  }
  if (wasFolded) target.scrollIntoView();
}

// A card lies over the report and leaves it where it was, so Back returns to the same line.
function follow() {
  const [panel, card] = [byId("panel"), cardAt(location.hash)];
  hideTip();
  scrolled.set(shownCard, panel.scrollTop);
  if (panel.hidden) lastFocus = document.activeElement;
  else if (!card && lastFocus instanceof HTMLElement) lastFocus.focus({ preventScroll: true });
  panel.hidden = !card;
  shownCard = card ? location.hash : "";
  if (!card) {
    panel.replaceChildren();
    return reveal(location.hash);
  }
  const [kind, title, content] = card;
  const heading = element("h2", { tabIndex: -1 }, title);
  const head = element(
    "header",
    {},
    element("p", { className: "topic" }, kind),
    button("Close", closeCard),
  );
  panel.replaceChildren(head, heading, ...content);
  heading.focus({ preventScroll: true });
  panel.scrollTop = scrolled.get(shownCard) ?? 0;
}

function closeCard() {
  history.pushState(null, "", location.href.split("#")[0]);
  follow();
}

function markCurrentSection() {
  const links = [...document.querySelectorAll("nav > ol a")];
  const top = (/** @type {Element} */ link) =>
    byId(link.getAttribute("href")?.slice(1) ?? "").getBoundingClientRect().top;
  const current = links.findLast((link) => top(link) < innerHeight / 3) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
}

function themeButton() {
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  return button("Light / dark", () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches;
    root.dataset.theme = isDark ? "light" : "dark";
  });
}

/** Bring to life what is in view of `root`; what is folded waits until it is opened. @param {Element} root */
function enliven(root) {
  /** @param {string} selector */
  const own = (selector) =>
    [...root.querySelectorAll(selector)].filter((found) => found.closest("details, main") === root);
  for (const table of own(".table")) setUpTable(table);
  for (const figure of own("figure")) setUpFigure(figure);
  for (const sentence of own("li, p.plain, p.caution")) linkNames(sentence);
}

async function start() {
  await loadStudy();
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  document.body.append(element("aside", { id: "panel", ariaLabel: "Answer", hidden: true }));
  main.append(tooltip);
  document.querySelector("nav")?.append(element("div", { className: "tools" }, themeButton()));
  enliven(main);
  for (const fold of main.querySelectorAll("details")) {
    if (fold.open) enliven(fold);
    else fold.addEventListener("toggle", () => enliven(fold), { once: true });
  }
  setUpSearch();
  addEventListener("hashchange", follow);
  addEventListener("scroll", markCurrentSection, { passive: true });
  document.addEventListener("click", ({ target }) => {
    hideTip();
    const href = /** @type {Element} */ (target).closest("a")?.getAttribute("href");
    if (href === location.hash) follow();
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape" || target instanceof HTMLInputElement) return;
    if (tooltip.hidden && shownCard) closeCard();
    hideTip();
  });
  markCurrentSection();
  follow();
  byId(location.hash.slice(1))?.scrollIntoView();
}

start();
