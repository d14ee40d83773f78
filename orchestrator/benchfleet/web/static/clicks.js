// Makes a double click act once, whether its second half lands before the next page has come or after.
// It is not deferred, since it must be at work before anything can be clicked.
(() => {
  const SENDING_MS = 5000; // A form may be sent again after this, as when its sending was stopped.
  const SHIELD_MS = 1000;
  const SHIELD_PX = 48;
  const KEY = "clicked-at";
  const root = document.documentElement;
  let sentAt = -Infinity;

  // Covers the spot that was clicked, where this page may have another button.
  function shield({ x, y }) {
    const cover = root.appendChild(document.createElement("div"));
    cover.style.cssText = `position: fixed; z-index: 9999; cursor: progress; translate: -50% -50%;
      left: ${x}px; top: ${y}px; width: ${SHIELD_PX}px; height: ${SHIELD_PX}px`;
    addEventListener("DOMContentLoaded", () => setTimeout(() => cover.remove(), SHIELD_MS));
  }

  addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < SENDING_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });
  addEventListener("pageshow", (event) => event.persisted && (sentAt = -Infinity));
  addEventListener("form:refused", () => {
    sentAt = -Infinity;
    sessionStorage.removeItem(KEY);
  });
  addEventListener("click", (event) => {
    if (!event.target.closest("form button")) return;
    // The count survives a change of page, so this also stops a double click that began on a link.
    if (event.detail > 1) event.preventDefault();
    if (event.detail) sessionStorage.setItem(KEY, JSON.stringify({ x: event.clientX, y: event.clientY }));
  });

  const clicked = sessionStorage.getItem(KEY);
  sessionStorage.removeItem(KEY);
  if (clicked) shield(JSON.parse(clicked));
})();
