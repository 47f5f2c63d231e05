// The hover card. Anything that can move what lies under the pointer takes it away.

const tip = one("#tip");

/**
 * A shape's last point only closes it, so the value is read from the points before that.
 * @param {SVGPolygonElement} polygon
 * @param {number} time
 * @returns {string}
 */
function valueAt(polygon, time) {
  const points = Array.from(polygon.points).slice(0, -1);
  const next = points.findIndex((point) => point.x > time);
  if (next < 1) return "-";
  const [from, to] = [points[next - 1], points[next]];
  const percent = from.y + ((to.y - from.y) * (time - from.x)) / (to.x - from.x);
  return `${+((percent * Number(polygon.dataset.top)) / 100).toPrecision(4)}`;
}

/**
 * @param {PointerEvent} event
 * @returns {string}
 */
function readout(event) {
  const [series, article] = [targetOf(event, ".series svg"), targetOf(event, "article")];
  if (!series || !article) return "";
  const box = series.getBoundingClientRect();
  const time = Math.max(0, (event.clientX - box.left) / box.width) * Number(one("#timeline").dataset.end);
  const clock = `${Math.floor(time / 60)}:${String(Math.floor(time % 60)).padStart(2, "0")}`;
  const shapes = [...article.querySelectorAll("polygon")];
  return [clock, ...shapes.map((it) => `${it.dataset.name}: ${it.dataset.reading?.replace("#", valueAt(it, time))}`)].join("\n");
}

addEventListener("pointermove", (event) => {
  tip.textContent = event.pointerType === "touch" ? "" : (targetOf(event, "[data-tip]")?.dataset.tip ?? readout(event));
  tip.hidden = !tip.textContent;
  tip.style.left = "0";
  const fitsBelow = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.top = `${fitsBelow ? event.clientY + 16 : event.clientY - 10 - tip.offsetHeight}px`;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
});

for (const name of ["scroll", "resize", "keydown", "pointerdown", "pointerout", "blur", "redraw"]) {
  addEventListener(name, () => (tip.hidden = true), { capture: true });
}
