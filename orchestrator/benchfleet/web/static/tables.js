// Makes each table fit its place: by breaking its longest words, then any word, and on a phone by stacking each row's cells.
(() => {
  const phone = matchMedia("(max-width: 45rem)");
  const widths = new WeakMap();

  // A stacked cell says its own heading. Rows under a cell that spans several lack their first ones.
  function label(table) {
    const headings = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent.trim());
    for (const row of table.querySelectorAll(":scope > tbody > tr")) {
      let column = [...row.cells].reduce((left, cell) => left - cell.colSpan, headings.length);
      for (const cell of row.cells) {
        const text = cell.textContent.trim();
        const isOnlyControls = cell.querySelector("button, input, svg") !== null;
        if (column > 0 && cell.colSpan === 1 && !isOnlyControls) cell.dataset.label = headings[column];
        cell.classList.toggle("blank", ["", "–"].includes(text) && !isOnlyControls);
        column += cell.colSpan;
      }
    }
  }

  function fit(table) {
    const overflows = () => table.parentElement.scrollWidth > table.parentElement.clientWidth + 1;
    table.classList.remove("eased", "tight", "stacked");
    if (!overflows()) return;
    if (!phone.matches) {
      for (const cell of table.querySelectorAll("th, td")) cell.classList.toggle("long", /\S{28}/.test(cell.textContent));
      table.classList.add("eased");
      if (!overflows()) return;
      table.classList.remove("eased");
    }
    const canStack = phone.matches && table.tHead?.rows[0].cells.length > 2;
    if (canStack) label(table);
    table.classList.add(canStack ? "stacked" : "tight");
  }

  const resizes = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      if (widths.get(target) === contentRect.width) continue;
      widths.set(target, contentRect.width);
      // Later, since a change of height from in here would be reported as a loop.
      requestAnimationFrame(() => target.querySelectorAll(":scope > table").forEach(fit));
    }
  });

  function fitAll() {
    resizes.disconnect();
    for (const table of document.querySelectorAll("main table")) {
      fit(table);
      resizes.observe(table.parentElement);
    }
  }

  fitAll();
  document.addEventListener("live:updated", fitAll);
})();
