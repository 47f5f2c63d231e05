// The filter of the events, the links within the page, and the theme.

function drawEvents() {
  const [query, variant, source, warnings] = ["text", "of", "source", "warnings"].map((key) => address().get(key));
  const matches = matcher(query);
  let total = 0;
  for (const list of all(".log ol")) {
    let shown = 0;
    for (const line of all("li", list)) {
      line.hidden = !(
        (!variant || variant === list.dataset.variant) &&
        (!source || line.children[1].textContent === source) &&
        (!warnings || line.className === "warning") &&
        matches(line.children[2].textContent ?? "")
      );
      shown += Number(!line.hidden);
    }
    list.hidden = shown === 0;
    total += shown;
  }
  one("#filter output").textContent = `${total} shown`;
  listPods(one("#pods-of-events"), podsNamed(query).filter((pod) => !variant || pod.variant === variant));
}

bind(one("#filter"));
addEventListener("redraw", drawEvents);
for (const name of ["hashchange", "pageshow"]) addEventListener(name, () => dispatchEvent(new Event("redraw")));

// Following such a link would replace what the address holds.
addEventListener("click", (event) => {
  const place = targetOf(event, 'a[href^="#"]')?.getAttribute("href");
  if (!place || !`${address()}`) return;
  event.preventDefault();
  one(place).scrollIntoView();
});

one("#theme").hidden = false;
one("#theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
