// Draws each element with data-figure, in the page's colours, and again when they or the page change.
(() => {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const LIGHT = ["#2563eb", "#0d9488", "#9333ea", "#db2777", "#4d7c0f", "#0e7490", "#92400e", "#475569"];
  const DARK = ["#60a5fa", "#2dd4bf", "#c084fc", "#f472b6", "#a3e635", "#22d3ee", "#d6a77a", "#cbd5e1"];
  const drawn = new Set();

  function draw(plot) {
    const { data, layout } = JSON.parse(plot.dataset.figure);
    const ink = getComputedStyle(plot).color;
    // A long legend must not squeeze the curves.
    plot.style.height = `${20 + 1.25 * Math.max(0, data.filter((trace) => !trace.meta).length - 1)}rem`;
    const grid = "rgba(128,128,128,0.22)";
    const roles = {
      suspect: dark.matches ? "#fbbf24" : "#b45309",
      alert: dark.matches ? "#f87171" : "#dc2626",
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
    const themed = {
      colorway: dark.matches ? DARK : LIGHT,
      font: { color: ink, family: "system-ui, sans-serif" },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { t: 24, r: 16, b: 40, l: 48 },
      legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom", maxheight: 0.6 },
      hovermode: "closest",
      ...layout,
    };
    return Plotly.react(plot, data, themed, { responsive: true, displayModeBar: false, showTips: false });
  }

  function open(event) {
    const address = event.points[0].customdata;
    if (address && !("standalone" in document.body.dataset)) location.assign(address);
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
      draw(plot).then(() => plot.on?.("plotly_click", open));
    }
  }

  drawNew();
  new MutationObserver(drawNew).observe(document.body, { childList: true, subtree: true });
  dark.addEventListener("change", () => drawn.forEach(draw));
})();
