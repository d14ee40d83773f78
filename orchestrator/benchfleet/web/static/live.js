// Refreshes each element that has data-live and an id, until it comes back without data-live.
(() => {
  const INTERVAL_MS = 2000;
  const LONGEST_REST_MS = 10000;
  const live = () => [...document.querySelectorAll("[data-live][id]")];
  const served = new Map(live().map((element) => [element.id, element.outerHTML]));
  const controls = (element) => [...element.querySelectorAll("a, button, summary, [tabindex]")];
  const identity = (control) => [control.href, control.form?.action, control.value, control.textContent].join();

  // Keeps the reader's place: focus, open details and sideways scrolling.
  function swap(old, fresh) {
    const focused = old.contains(document.activeElement) && identity(document.activeElement);
    const open = new Set([...old.querySelectorAll("details[open][id]")].map((each) => each.id));
    const offsets = [...old.querySelectorAll(".scroll")].map((each) => each.scrollLeft);
    old.replaceWith(fresh);
    fresh.querySelectorAll("details[id]").forEach((each) => (each.open ||= open.has(each.id)));
    fresh.querySelectorAll(".scroll").forEach((each, index) => (each.scrollLeft = offsets[index] ?? 0));
    controls(fresh).find((each) => identity(each) === focused)?.focus({ preventScroll: true });
    fresh.dispatchEvent(new CustomEvent("live:updated", { bubbles: true }));
  }

  async function refresh() {
    const reply = await fetch(location.href, { redirect: "manual" }).catch(() => null);
    const html = reply?.ok && (await reply.text().catch(() => null));
    document.getElementById("stale").hidden = Boolean(html);
    if (!html) return;
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const old of [...live(), document.getElementById("lab-problems")]) {
      const fresh = page.getElementById(old.id);
      if (!fresh) old.remove();
      else if (fresh.outerHTML !== served.get(old.id)) {
        served.set(old.id, fresh.outerHTML);
        swap(old, fresh);
      }
    }
  }

  async function tick() {
    if (document.hidden) await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
    const began = performance.now();
    await refresh();
    // A page that is left open all day must cost a busy coordinator little.
    const rest = Math.min(10 * (performance.now() - began), LONGEST_REST_MS);
    if (live().length) setTimeout(tick, Math.max(INTERVAL_MS, rest));
  }

  if (live().length) setTimeout(tick, INTERVAL_MS);
})();
