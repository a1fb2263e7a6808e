function showSelectedView(track) {
  const getSelectedValue = (scope, name) => scope.querySelector(`select[name=${name}]`).value;
  for (const view of track.querySelectorAll(".view")) {
    view.hidden = ["scenario", "classifier"].some((name) => view.dataset[name] !== getSelectedValue(track, name));
    for (const table of view.querySelectorAll("[data-metric]")) {
      table.hidden = table.dataset.metric !== getSelectedValue(view, "metric");
    }
  }
}

function sortByColumn(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compareRows = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (a.dataset.value && b.dataset.value) return sign * (a.dataset.value - b.dataset.value);
    // Cells without a number sort last in both directions.
    if (a.dataset.value || b.dataset.value) return a.dataset.value ? -1 : 1;
    return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  };
  body.append(...[...body.rows].sort(compareRows));
}

for (const track of document.querySelectorAll(".track")) {
  track.addEventListener("change", ({ target }) => {
    // The selected metric also applies to the other scenarios and classifiers that have it.
    for (const select of target.name === "metric" ? track.querySelectorAll("select[name=metric]") : []) {
      if ([...select.options].some((option) => option.value === target.value)) select.value = target.value;
    }
    showSelectedView(track);
  });
  track.addEventListener("click", ({ target }) => {
    if (target.matches("thead button")) sortByColumn(target.parentNode);
  });
  addEventListener("pageshow", () => showSelectedView(track));
}
