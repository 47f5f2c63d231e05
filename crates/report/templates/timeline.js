// The search of the lanes, and the panel of the one that is chosen.

const USUAL_LANES = 40;
const [timeline, panel] = [one("#timeline"), one("#panel")];
/** @type {Set<HTMLElement>} */
const unfolded = new Set();
/** @type {HTMLElement | undefined} */
let chosen;

/** @returns {HTMLElement | undefined} */
function selection() {
  const article = all("article").find((it) => it.dataset.variant === address().get("variant"));
  return article && all("[data-key]", article).find((it) => it.dataset.key === address().get("node"));
}

/** @param {HTMLElement | undefined} wanted */
function drawLanes(wanted) {
  const [query, tag] = [address().get("find"), address().get("show")];
  const [matches, found] = [matcher(query), podsNamed(query)];
  const hosts = new Set(found.map((pod) => `${pod.variant}/${pod.place}`));
  let count = 0;
  for (const article of all("article")) {
    let own = 0;
    for (const lane of all(".lane", article)) {
      const { key, tip = "", tags = "" } = lane.dataset;
      const isFound = matches(`nodeclaim/${key} node/${key} ${tip} ${tags}`) || hosts.has(`${article.dataset.variant}/${key}`);
      const fits = isFound && (!tag || tags.includes(tag));
      own += Number(fits);
      lane.hidden = lane !== wanted && !(fits && (own <= USUAL_LANES || unfolded.has(article)));
    }
    const more = one(".more", article);
    more.hidden = own <= USUAL_LANES || unfolded.has(article);
    more.textContent = `Show all ${own} lanes`;
    count += own;
  }
  one("#search output").textContent = query || tag ? `${count} of ${all(".lane").length} lanes match` : "";
  listPods(one("#pods-of-lanes"), found);
}

/**
 * @param {HTMLElement} source A lane, a fixed node or a step marker.
 * @param {string} variant
 * @returns {Node[]}
 */
function panelOf(source, variant) {
  const { key, claim, tip = "" } = source.dataset;
  const story = /** @type {HTMLTemplateElement} */ (one("template", source)).content.cloneNode(true);
  if (claim === undefined && !("node" in source.dataset)) return [story];
  const own = pods.filter((pod) => pod.variant === variant && pod.place === key);
  const list = element("ul");
  list.className = "quotes";
  for (const pod of own) list.append(element("li", element("code", pod.name), element("br"), podStory(pod)));
  const facts = element("p", tip);
  facts.className = "facts";
  const events = element("button", "Show its events");
  events.addEventListener("click", () => {
    go({ text: claim ?? key ?? "", of: variant, source: "", warnings: "", variant: "", node: "" });
    one("#filter input").focus();
    one("#events").scrollIntoView();
  });
  return [facts, story, element("h3", "Its pods"), own.length ? list : element("p", "No pod was ever placed on it."), events];
}

/** @param {HTMLElement | undefined} wanted */
function drawPanel(wanted) {
  if (wanted === chosen) return;
  const before = chosen;
  chosen = wanted;
  before?.removeAttribute("aria-current");
  panel.hidden = !wanted;
  if (!wanted) return before?.focus({ preventScroll: true });
  const variant = address().get("variant") ?? "";
  wanted.setAttribute("aria-current", "true");
  one("#panel-title").textContent = wanted.closest(".markers") ? "Steps" : (wanted.dataset.key ?? "");
  one("#panel-variant").textContent = `in ${variant}`;
  one("#panel-body").replaceChildren(...panelOf(wanted, variant));
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
  wanted.scrollIntoView({ block: "nearest" });
}

bind(one("#search"));
addEventListener("redraw", () => {
  const wanted = selection();
  drawLanes(wanted);
  drawPanel(wanted);
});

timeline.addEventListener("click", (event) => {
  const [article, key] = [targetOf(event, "article"), targetOf(event, "[data-key]")?.dataset.key];
  if (article && key) go({ variant: article.dataset.variant ?? "", node: key });
  if (article && targetOf(event, ".more")) {
    unfolded.add(article);
    drawLanes(chosen);
    all(".lane:not([hidden])", article)[USUAL_LANES]?.focus();
  }
});

timeline.addEventListener("keydown", (event) => {
  const [lane, step] = [targetOf(event, ".lane"), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (!lane || !step) return;
  const lanes = all(".lane:not([hidden])");
  lanes[lanes.indexOf(lane) + step]?.focus();
  event.preventDefault();
});

one("#close").addEventListener("click", () => go({ variant: "", node: "" }));
addEventListener("keydown", (event) => event.key === "Escape" && go({ variant: "", node: "" }));
