// Offers the lab's own values in each filter, as they are typed.
(() => {
  const FIELDS = ["name", "project", "runtime", "backend", "metric", "device", "param", "label", "submitter"];
  const PAUSE_MS = 150;
  const list = document.body.appendChild(Object.assign(document.createElement("datalist"), { id: "suggestions" }));
  const isFilter = (input) => input.matches?.(".filters input") && input.form?.method === "get" && FIELDS.includes(input.name);
  let timer, asking;

  async function offer(input) {
    asking?.abort();
    asking = new AbortController();
    const query = new URLSearchParams({ field: input.name, typed: input.value, page: location.pathname });
    const reply = await fetch(`/suggestions?${query}`, { redirect: "manual", signal: asking.signal }).catch(() => null);
    const values = reply?.ok && (await reply.json().catch(() => null));
    if (values) list.replaceChildren(...values.map((value) => new Option("", value)));
  }

  addEventListener("focusin", ({ target }) => {
    if (!isFilter(target)) return;
    clearTimeout(timer);
    list.replaceChildren();
    target.setAttribute("list", list.id);
    target.autocomplete = "off";
    offer(target);
  });
  addEventListener("input", ({ target }) => {
    clearTimeout(timer);
    if (isFilter(target)) timer = setTimeout(offer, PAUSE_MS, target);
  });
})();
