// Draws each element with data-figure, in the page's colours, and again when they or the page change.
(() => {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const LIGHT = ["#2563eb", "#0d9488", "#9333ea", "#db2777", "#4d7c0f", "#0e7490", "#92400e", "#475569"];
  const DARK = ["#60a5fa", "#2dd4bf", "#c084fc", "#f472b6", "#a3e635", "#22d3ee", "#d6a77a", "#cbd5e1"];
  const RING_PX = 12; // A marker as wide as this marks a change.
  const FINGER_PX = 16;
  const touch = matchMedia("(pointer: coarse)");
  const isServed = !("standalone" in document.body.dataset);
  const drawn = new Set();

  // A chart's zoom is in the address under a hash of its caption, since charts change places as results arrive.
  function zoomKey(plot) {
    const hash = [...plot.getAttribute("aria-label")].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) >>> 0, 0);
    return `zoom.${hash.toString(36)}`;
  }

  function restoreZoom(plot, layout) {
    const ends = new URLSearchParams(location.search).get(zoomKey(plot))?.split("_") ?? [];
    for (const side of ["xaxis", "yaxis"]) {
      const range = ends.splice(0, 2).map((end) => (end && !isNaN(end) ? Number(end) : end));
      if (range.length === 2 && !range.includes("")) layout[side].range = range;
    }
  }

  function keepZoom(plot) {
    const brief = (end) => (typeof end === "number" ? Number(end.toPrecision(7)) : end.slice(0, 19));
    const ends = [plot.layout.xaxis, plot.layout.yaxis].flatMap((axis) => (axis.autorange ? ["", ""] : axis.range.map(brief)));
    const address = new URL(location);
    if (ends.every((end) => end === "")) address.searchParams.delete(zoomKey(plot));
    else address.searchParams.set(zoomKey(plot), ends.join("_"));
    if (address.searchParams.toString() !== new URL(location).searchParams.toString()) history.replaceState(null, "", address);
  }

  function draw(plot) {
    const { data, layout } = JSON.parse(plot.dataset.figure);
    const ink = getComputedStyle(plot).color;
    // A long legend must not squeeze the curves.
    plot.style.height = `${20 + 1.25 * Math.max(0, data.filter((trace) => !trace.meta).length - 1)}rem`;
    const grid = "rgba(128,128,128,0.22)";
    const roles = {
      suspect: dark.matches ? "#fbbf24" : "#b45309",
      alert: dark.matches ? "#f87171" : "#dc2626",
      good: dark.matches ? "#4ade80" : "#15803d",
      main: (dark.matches ? DARK : LIGHT)[0],
      muted: "#8a919e",
      spread: "rgba(96,140,240,0.2)",
    };
    for (const [index, trace] of data.entries()) {
      if (index >= LIGHT.length) trace.line = { dash: "dash", ...trace.line };
      const color = roles[trace.meta];
      delete trace.meta;
      trace.hoverinfo ??= trace.hovertext ? "text" : "x+y";
      if (!color) continue;
      trace.marker = { color, ...trace.marker };
      trace.line = { color, ...trace.line };
      trace.fillcolor = color;
    }
    for (const shape of layout.shapes ?? []) shape.line.color = roles[shape.name];
    for (const side of ["xaxis", "yaxis"]) {
      layout[side] = { gridcolor: grid, zerolinecolor: grid, automargin: true, ...layout[side] };
    }
    if (layout.xaxis.type === "date") layout.xaxis.nticks = Math.max(4, Math.round(plot.clientWidth / 100));
    restoreZoom(plot, layout);
    const themed = {
      colorway: dark.matches ? DARK : LIGHT,
      font: { color: ink, family: "system-ui, sans-serif" },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { t: 24, r: 16, b: 40, l: 48 },
      legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom", maxheight: 0.6 },
      hovermode: "closest",
      // A finger that drags is scrolling the page.
      dragmode: touch.matches ? false : "zoom",
      ...layout,
    };
    return Plotly.react(plot, data, themed, { responsive: true, displayModeBar: false, showTips: false });
  }

  // Plotly picks the nearest dot, and several nights' dots may lie within one ring.
  function ringAt(plot, { clientX, clientY }) {
    const rings = [...plot.querySelectorAll(".scatterlayer .plotly-customdata")].flatMap((marker) => {
      const { x, y, width, height } = marker.getBoundingClientRect();
      const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
      const reach = touch.matches ? FINGER_PX : width / 2;
      return width >= RING_PX && distance <= reach ? [{ distance, address: marker.__data__.data }] : [];
    });
    return rings.sort((one, other) => one.distance - other.distance)[0]?.address;
  }

  function listen(plot) {
    let pressed = {};
    plot.addEventListener("pointerdown", (event) => (pressed = event), true);
    plot.on("plotly_relayout", () => keepZoom(plot));
    plot.on("plotly_click", ({ points }) => {
      const address = ringAt(plot, pressed) ?? points[0].customdata;
      if (address) location.assign(address);
    });
  }

  function drawNew() {
    for (const plot of drawn) {
      if (plot.isConnected) continue;
      Plotly.purge(plot);
      drawn.delete(plot);
    }
    for (const plot of document.querySelectorAll("[data-figure]")) {
      if (drawn.has(plot)) continue;
      drawn.add(plot);
      draw(plot).then(() => isServed && plot.on && listen(plot));
    }
  }

  drawNew();
  new MutationObserver(drawNew).observe(document.body, { childList: true, subtree: true });
  dark.addEventListener("change", () => drawn.forEach(draw));
})();
