// Counts the ticked alerts and incidents, and ticks a page or, with Shift, a range of them.
(() => {
  const form = document.getElementById("selection");
  const boxes = [...form.elements].filter((each) => ["alert", "incident"].includes(each.name));
  const all = form.querySelector("[data-all]");
  const onPage = boxes.filter((box) => box.name === all.dataset.all);
  const matching = form.elements.matching;
  let last = null;

  function show() {
    const ticked = boxes.filter((box) => box.checked).length;
    const count = matching?.checked ? Number(matching.value) + ticked - onPage.length : ticked;
    all.checked = onPage.every((box) => box.checked);
    form.querySelector("output").value = count ? `${count} selected` : "";
    form.querySelector("span.actions").hidden = !count;
  }

  addEventListener("click", ({ target, shiftKey }) => {
    if (target === all || target === matching) onPage.forEach((box) => (box.checked = target.checked));
    else if (boxes.includes(target)) {
      const ends = [target, shiftKey && last ? last : target].map((box) => boxes.indexOf(box));
      boxes.slice(Math.min(...ends), Math.max(...ends) + 1).forEach((box) => (box.checked = target.checked));
      last = target;
    } else return;
    if (matching && !target.checked) matching.checked = false;
    show();
  });
  all.parentElement.hidden = false;
  addEventListener("pageshow", show);
  show();
})();
