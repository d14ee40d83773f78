// Sends the submit form without leaving it, since a page that comes back can't hold the chosen files.
(() => {
  let sending = false;

  function refuse(form, page) {
    const fresh = page?.getElementById("submit");
    if (fresh) {
      const kept = [...form.querySelectorAll("input[type=file]")];
      const address = form.elements.address.value; // A signed one isn't sent back.
      form.replaceWith(fresh);
      fresh.querySelector("#files-lost").remove();
      fresh.elements.address.value = address;
      for (const input of kept) {
        const twin = fresh.elements[input.name];
        for (const name of ["aria-invalid", "aria-describedby"]) {
          if (twin.hasAttribute(name)) input.setAttribute(name, twin.getAttribute(name));
          else input.removeAttribute(name);
        }
        twin.replaceWith(input);
      }
    } else {
      const reason = page?.getElementById("message")?.textContent ?? "No answer came: the coordinator is away, or the files are over its limit.";
      Object.assign(form.querySelector("#refusal"), { textContent: reason, hidden: false });
    }
    const place = fresh?.querySelector("[aria-invalid]") ?? document.getElementById("refusal");
    place.focus({ preventScroll: true });
    place.scrollIntoView({ block: "center" });
  }

  addEventListener("submit", async (event) => {
    const form = event.target;
    if (form.id !== "submit" || event.defaultPrevented) return;
    event.preventDefault();
    if (sending) return;
    sending = true;
    const button = form.querySelector("button");
    button.textContent = "Sending…";
    const reply = await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => null);
    const html = reply?.redirected ? null : await reply?.text().catch(() => null);
    button.textContent = "Submit";
    if (reply?.redirected) return location.assign(reply.url);
    refuse(form, html ? new DOMParser().parseFromString(html, "text/html") : null);
    sending = false;
    dispatchEvent(new Event("form:refused"));
  });
  addEventListener("pageshow", (event) => event.persisted && (sending = false));
})();
