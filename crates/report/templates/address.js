// The address holds the selection and both filters, and the page is always drawn from it.

/** @returns {URLSearchParams} */
function address() {
  return new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
}

/**
 * A choice is a step that Back undoes. Typing is not.
 * @param {Record<string, string>} changes An empty value drops its key.
 * @param {"pushState" | "replaceState"} how
 */
function go(changes, how = "pushState") {
  const next = address();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  if (`${next}` === `${address()}`) return;
  history[how](null, "", `#${next}`);
  dispatchEvent(new Event("redraw"));
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement}
 */
function one(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * Strings become text, never markup.
 * @param {string} tag
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
function targetOf(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @param {string | null} query
 * @returns {(text: string) => boolean} Whether a text has every word of the query.
 */
function matcher(query) {
  const words = (query ?? "").toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/**
 * Keeps a form and the address in step.
 * @param {HTMLElement} form
 */
function bind(form) {
  const fields = /** @type {HTMLInputElement[]} */ (all("input, select", form));
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const field of fields) {
    const isBox = field.type === "checkbox";
    field.addEventListener("input", () => {
      const goesOn = field.type === "search" && address().has(field.name) && field.value !== "";
      go({ [field.name]: isBox && !field.checked ? "" : field.value }, goesOn ? "replaceState" : "pushState");
    });
    addEventListener("redraw", () => {
      const value = address().get(field.name) ?? "";
      if (isBox) field.checked = value !== "";
      else if (field.value !== value) field.value = value;
    });
  }
}
