"use strict";
const [theme, filter, timeline, tip] = ["theme", "filter", "timeline", "tip"].map((id) => document.getElementById(id));
const fields = filter.elements;

theme.hidden = false;
theme.addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

function applyFilter() {
  const words = fields.text.value.toLowerCase().split(/\s+/);
  let total = 0;
  for (const list of document.querySelectorAll(".log ol")) {
    const chosen = !fields.variant.value || fields.variant.value === list.dataset.variant;
    let shown = 0;
    for (const line of list.children) {
      const text = line.lastChild.textContent.toLowerCase();
      line.hidden = !(
        chosen &&
        (!fields.source.value || line.children[1].textContent === fields.source.value) &&
        (!fields.warnings.checked || line.className === "warning") &&
        words.every((word) => text.includes(word))
      );
      shown += !line.hidden;
    }
    list.hidden = shown === 0;
    total += shown;
  }
  fields.count.value = `${total} shown`;
}
filter.hidden = false;
filter.addEventListener("input", applyFilter);
filter.addEventListener("submit", (event) => event.preventDefault());
applyFilter();

// A shape's last point only closes it, so the value is read from the points before that.
function valueAt(polygon, time) {
  const points = [...polygon.points].slice(0, -1);
  const next = points.findIndex((point) => point.x > time);
  if (next < 1) return "-";
  const [from, to] = [points[next - 1], points[next]];
  return +(from.y + ((to.y - from.y) * (time - from.x)) / (to.x - from.x)).toFixed(4);
}

function readout(event) {
  const series = event.target.closest(".series svg");
  if (!series) return "";
  const box = series.getBoundingClientRect();
  const time = Math.max(0, (event.clientX - box.left) / box.width) * timeline.dataset.end;
  const shapes = [...series.closest("article").querySelectorAll("polygon")];
  const clock = `${Math.floor(time / 60)}:${String(Math.floor(time % 60)).padStart(2, "0")}`;
  return [clock, ...shapes.map((shape) => `${shape.dataset.name}: ${shape.dataset.reading.replace("#", valueAt(shape, time))}`)].join("\n");
}

timeline.addEventListener("pointermove", (event) => {
  tip.textContent = event.target.closest("[data-tip]")?.dataset.tip ?? readout(event);
  tip.hidden = !tip.textContent;
  const below = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - 480))}px`;
  tip.style.top = `${below ? event.clientY + 16 : event.clientY - 10 - tip.offsetHeight}px`;
});
timeline.addEventListener("pointerleave", () => (tip.hidden = true));

timeline.addEventListener("click", (event) => {
  const lane = event.target.closest("[data-claim]");
  if (!lane) return;
  filter.reset();
  fields.text.value = lane.dataset.claim;
  fields.variant.value = lane.closest("article").dataset.variant;
  applyFilter();
  filter.scrollIntoView();
});
