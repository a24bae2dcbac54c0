// Identifying the marks of a figure by mouse, touch or keyboard, and saving figures.

/** @typedef {{name: string, box: number[], round?: boolean, thing?: Hit, href?: string}} Mark */
/** @typedef {{dots: {names: string[], x: number[], y: number[]}[], grids: {columns: string[], rows: string[], box: number[]}[]}} Marks */

const REACH = 9; // how near a pointer must come to a dot
const tooltip = element("div", { id: "tip", role: "status", hidden: true });

/** @param {string} id @returns {Marks} */
function marksOf(id) {
  const { dots = [], grids = [] } = contents.figures[id] ?? {};
  return {
    dots: dots.map(({ names, x, y }) => ({
      names: allTexts(names),
      x: [...numbers(x)],
      y: [...numbers(y)],
    })),
    grids: grids.map(({ columns, rows, box }) => ({
      columns: allTexts(columns),
      rows: allTexts(rows),
      box,
    })),
  };
}

/** Return every dot, from the top down, then every column and row. @param {Marks} marks @returns {Mark[]} */
function everyMark({ dots, grids }) {
  const points = dots.flatMap(({ names, x, y }) =>
    names.map((name, i) => ({ name, box: [x[i] - 6, y[i] - 6, 12, 12], round: true })),
  );
  const strips = grids.flatMap(({ columns, rows, box: [x, y, width, height] }) => {
    const [across, down] = [width / columns.length, height / rows.length];
    return [
      ...columns.map((name, i) => ({ name, box: [x + i * across, y, across, height] })),
      ...rows.map((name, i) => ({ name, box: [x, y + i * down, width, down] })),
    ];
  });
  const drawn = points.filter(({ box }) => Number.isFinite(box[0] + box[1]));
  return [...drawn.sort((a, b) => a.box[1] - b.box[1]), ...strips];
}

/** Return the nearest dot, or else the column and the row at a point. @param {Mark[]} marks @param {DOMPoint} point */
function marksAt(marks, { x, y }) {
  let [nearest, least] = [/** @type {Mark[]} */ ([]), REACH];
  const strips = [];
  for (const mark of marks) {
    const [left, top, width, height] = mark.box;
    const distance = Math.hypot(left + width / 2 - x, top + height / 2 - y);
    if (mark.round && distance < least) [nearest, least] = [[mark], distance];
    if (!mark.round && x >= left && x < left + width && y >= top && y < top + height)
      strips.unshift(mark);
  }
  return nearest.length ? nearest : strips;
}

/** @param {Mark} mark */
const outline = ({ box: [x, y, width, height], round }) =>
  shape("rect", { x, y, width, height, rx: round ? width : 0, class: "outline" });

/** @param {string} text @param {number} x @param {number} y */
function showTip(text, x, y) {
  tooltip.hidden = !text;
  tooltip.textContent = text;
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.max(4, Math.min(y + 14, innerHeight - tooltip.offsetHeight - 4))}px`;
}

function hideTip() {
  tooltip.hidden = true;
  for (const drawn of document.querySelectorAll(".pointer")) drawn.replaceChildren();
}

/** @param {Mark | undefined} mark */
function addressOfMark(mark) {
  const thing = mark && (mark.thing ?? thingNamed(mark.name));
  return mark?.href ?? (thing ? addressOf(thing.kind, thing.row) : "");
}

/** @param {HTMLElement} box @param {SVGSVGElement} svg @param {() => Marks} read */
function makeIdentifiable(box, svg, read) {
  // The browser's own tooltips are slow, and follow neither a finger nor the keyboard.
  for (const title of svg.querySelectorAll("title")) {
    title.parentElement?.setAttribute("data-tip", title.textContent ?? "");
    if (title.parentElement?.tagName === "a") title.parentElement.ariaLabel = title.textContent;
    title.remove();
  }
  const pointer = svg.appendChild(shape("g", { class: "pointer" }));
  const marks = once(() => everyMark(read()));
  /** @param {number} x @param {number} y */
  const inFigure = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()?.inverse());
  /** @param {Element} tipped @returns {Mark} */
  function markOfShape(tipped) {
    const { left, top, right, bottom } = tipped.getBoundingClientRect();
    const [from, to] = [inFigure(left, top), inFigure(right, bottom)];
    const href = tipped.closest("a")?.getAttribute("href") ?? undefined;
    return {
      name: tipped.getAttribute("data-tip") ?? "",
      box: [from.x, from.y, to.x - from.x, to.y - from.y],
      href,
    };
  }
  /** @type {Mark[]} */
  let current = [];
  /** @param {Mark[]} found */
  function point(found) {
    current = found;
    pointer.replaceChildren(...found.map(outline));
    return [...new Set(found.map(({ name }) => name))].join("\n");
  }
  /** @param {MouseEvent} event */
  function pointAt({ target, clientX, clientY }) {
    const found = marksAt(marks(), inFigure(clientX, clientY));
    const tipped = /** @type {Element} */ (target).closest("[data-tip]");
    if (tipped && !found[0]?.round) found.unshift(markOfShape(tipped));
    showTip(point(found), clientX, clientY);
    svg.classList.toggle("leads", Boolean(addressOfMark(found[0])));
  }
  let touched = false;
  svg.addEventListener("pointerdown", (event) => {
    touched = event.pointerType === "touch";
  });
  svg.addEventListener("pointermove", (event) => event.pointerType !== "touch" && pointAt(event));
  svg.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hideTip());
  svg.addEventListener("click", (event) => {
    // A first tap names a mark, and a second opens it.
    const before = tooltip.hidden ? "" : tooltip.textContent;
    if (!event.detail) return;
    event.preventDefault();
    event.stopPropagation();
    pointAt(event);
    if (!touched || before === tooltip.textContent) go(addressOfMark(current[0]));
  });

  let place = -1;
  const stops = once(() => [
    ...[...svg.querySelectorAll("[data-tip]")].map(markOfShape),
    ...marks(),
  ]);
  /** @param {Mark} mark */
  function announce(mark) {
    const text = point([mark]);
    const { left, bottom } = pointer.getBoundingClientRect();
    showTip(text, left, bottom);
  }
  box.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1, PageDown: 25, PageUp: -25 }[event.key];
    if (event.key === "Enter" && event.target === box) go(addressOfMark(current[0]));
    if (!step || event.altKey || !stops().length) return;
    event.preventDefault();
    place = Math.max(0, Math.min(stops().length - 1, place + step));
    announce(stops()[place]);
  });
  box.addEventListener("focusin", ({ target }) => {
    const tipped = /** @type {Element} */ (target).closest("[data-tip]");
    if (tipped?.matches(":focus-visible")) announce(markOfShape(tipped));
  });
  box.addEventListener("focusout", hideTip);
}

/** @param {SVGSVGElement} svg */
function standalone(svg) {
  const copy = /** @type {SVGSVGElement} */ (svg.cloneNode(true));
  copy.querySelector(".pointer")?.remove();
  return new XMLSerializer().serializeToString(copy);
}

/** @param {SVGSVGElement} svg @param {string} name */
async function savePng(svg, name) {
  const picture = element("img", {
    src: `data:image/svg+xml,${encodeURIComponent(standalone(svg))}`,
  });
  await picture.decode();
  const canvas = element("canvas", { width: 3 * picture.width, height: 3 * picture.height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => blob && save(blob, `${name}.png`));
}

/** @param {Element} figure @param {string} name @param {() => Marks} marks */
function setUpFigure(figure, name = figure.id, marks = () => marksOf(figure.id)) {
  const [box, svg] = [figure.querySelector("div"), figure.querySelector("svg")];
  if (!box || !svg || figure.querySelector(".tools")) return;
  makeIdentifiable(box, svg, marks);
  const saveSvg = () => save(new Blob([standalone(svg)], { type: "image/svg+xml" }), `${name}.svg`);
  const tools = [button("Save SVG", saveSvg), button("Save PNG", () => savePng(svg, name))];
  box.after(element("div", { className: "tools" }, ...tools));
}

/** @param {SVGElement} svg @param {string} name @param {(Node | string)[]} caption @param {Marks} marks */
function liveFigure(svg, name, caption, marks) {
  const box = element("div", { className: "scroll", tabIndex: 0 }, svg);
  const figure = element("figure", {}, box, element("figcaption", {}, ...caption));
  setUpFigure(figure, name, () => marks);
  return figure;
}
