// Every pod of every drawn run, however many of their events the page has room for.

/** @typedef {Record<"name" | "variant" | "place" | "created" | "bound" | "ended" | "fate", string>} Pod */

const MOST_PODS_FOUND = 30;

/** @type {Pod[]} */
const pods = all("article").flatMap((article) => {
  const lines = /** @type {HTMLTemplateElement} */ (one(".pod-lines", article)).content.textContent ?? "";
  return lines.split("\n").filter(Boolean).map((line) => {
    const [name, place, created, bound, ended, fate] = line.split("\t");
    return { name, variant: article.dataset.variant ?? "", place, created, bound, ended, fate };
  });
});

/**
 * @param {Pod} pod
 * @returns {string}
 */
function podStory(pod) {
  const times = [`created ${pod.created}`, pod.bound && `placed ${pod.bound}`, `${pod.fate} ${pod.ended || "at the end"}`];
  return times.filter(Boolean).join(", ");
}

/**
 * @param {string | null} query
 * @returns {Pod[]}
 */
function podsNamed(query) {
  const matches = matcher(query);
  return query?.trim() ? pods.filter((pod) => matches(`pod/${pod.name}`)) : [];
}

/**
 * @param {HTMLElement} box
 * @param {Pod[]} found
 */
function listPods(box, found) {
  const items = found.slice(0, MOST_PODS_FOUND).map((pod) => {
    const link = element("button", pod.place);
    link.addEventListener("click", () => go({ variant: pod.variant, node: pod.place }));
    const place = pod.place ? ["was on ", link] : ["never had a node"];
    return element("li", element("code", pod.name), ` in ${pod.variant} `, ...place, ` (${podStory(pod)})`);
  });
  if (found.length > items.length) items.push(element("li", `${found.length - items.length} more pods match.`));
  box.replaceChildren(...(items.length ? [element("ul", ...items)] : []));
}
