const config = {
  responsive: true,
  displaylogo: false,
  doubleClick: "reset",
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};
const STEPS_S = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800]
  .concat([1, 2, 3, 6, 12, 24, 48, 168, 720, 8760].map((hours) => 3600 * hours));
const TICK_PX = 90;

const drawnCharts = () => [...document.querySelectorAll(".chart.drawn")];
const breathe = () => new Promise((resume) => setTimeout(resume));

// The style sheet holds the colours of both themes.
function themed() {
  const style = getComputedStyle(document.documentElement);
  const [ink, faint, line, grid, card, heat] = ["ink", "faint", "line", "grid", "card", "heat"].map((name) =>
    style.getPropertyValue(`--${name}`).trim(),
  );
  const shades = heat.split(" ").map((shade, index, all) => [index / (all.length - 1), shade]);
  return {
    colorscale: { sequential: shades, sequentialminus: shades, diverging: shades },
    font: { color: ink },
    paper_bgcolor: card,
    plot_bgcolor: card,
    xaxis: { gridcolor: grid, linecolor: line },
    yaxis: { gridcolor: grid, linecolor: line },
    hoverlabel: { bgcolor: card, bordercolor: faint, font: { color: ink } },
    modebar: { bgcolor: card, color: faint, activecolor: ink },
  };
}

function applyTheme({ template }) {
  for (const [key, value] of Object.entries(themed())) {
    template.layout[key] = typeof value === "string" ? value : { ...template.layout[key], ...value };
  }
}

// Round times of day. Plotly's own date axis will not do: a restarted JVM's stretch follows on without a gap.
function dateTicks({ unit_s, dates }, range, widthPx) {
  const [from, to] = range.map((end) => end * unit_s);
  const least = (to - from) / Math.max(2, widthPx / TICK_PX);
  const step = STEPS_S.find((each) => each >= least) ?? STEPS_S.at(-1);
  const ticks = { tickmode: "array", tickangle: 0, tickvals: [], ticktext: [] };
  let lastDay, lastTime = -Infinity;
  dates.forEach(([start, shift], index) => {
    const end = Math.min(to, dates[index + 1]?.[0] ?? to);
    for (let count = Math.ceil((Math.max(from, start) + shift) / step); count * step - shift <= end; count++) {
      const time = count * step - shift;
      if (time - lastTime < 0.9 * least) continue;
      const [day, clock] = new Date(Math.round(count * step * 1000)).toISOString().split("T");
      ticks.tickvals.push(time / unit_s);
      ticks.ticktext.push(clock.slice(0, step < 1 ? 12 : step < 60 ? 8 : 5) + (day === lastDay ? "" : `<br>${day}`));
      [lastDay, lastTime] = [day, time];
    }
  });
  const needsMore = ticks.tickvals.length < 2 && step > STEPS_S[0] && widthPx < 10_000;
  return needsMore ? dateTicks({ unit_s, dates }, range, 2 * Math.max(widthPx, TICK_PX)) : ticks;
}

function timeAxis({ clock, clientWidth }, range) {
  return { range: [...range], ...(clock.dates.length ? dateTicks(clock, range, clientWidth - 70) : {}) };
}

// Charts over time zoom together. Those in view go first.
let sharedRange;
async function followZoom(source) {
  const range = [...source.layout.xaxis.range];
  if (String(range) === source.dataset.range) return;
  sharedRange = range;
  const distance = (chart) => Math.abs(chart.getBoundingClientRect().top - source.getBoundingClientRect().top);
  for (const chart of drawnCharts().sort((one, other) => distance(one) - distance(other))) {
    if (sharedRange !== range) return; // a later zoom has taken over
    if (chart.clock) await showRange(chart, range).then(breathe);
  }
}

function showRange(chart, range) {
  chart.dataset.range = String(range);
  const axis = Object.entries(timeAxis(chart, range));
  return Plotly.relayout(chart, Object.fromEntries(axis.map(([key, value]) => [`xaxis.${key}`, value])));
}

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  chart.clock = layout.meta;
  delete layout.meta; // or Plotly would read %{...} in users' names
  applyTheme(layout);
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // a finger scrolls the page
  if (chart.clock) {
    Object.assign(layout.xaxis, timeAxis(chart, layout.xaxis.range));
    chart.dataset.range = String(layout.xaxis.range);
  }
  await Plotly.newPlot(chart, data, layout, config);
  if (chart.clock) {
    chart.on("plotly_relayout", () => followZoom(chart));
    if (sharedRange) await showRange(chart, sharedRange);
  }
  chart.classList.add("drawn");
}

// One chart at a time, so that the page answers while the rest are drawn. Hidden ones wait until they are chosen.
async function drawVisibleCharts() {
  for (const chart of document.querySelectorAll(".chart")) {
    if (!chart.closest("[hidden]")) await draw(chart).then(breathe);
  }
}

matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of drawnCharts()) {
    const template = structuredClone(chart.layout.template);
    applyTheme({ template });
    Plotly.relayout(chart, { template });
  }
});
addEventListener("resize", () => {
  for (const chart of drawnCharts()) if (chart.clock?.dates.length) showRange(chart, chart.layout.xaxis.range);
});
for (const menu of document.querySelectorAll(".menu")) {
  menu.querySelector("select").addEventListener("change", ({ target }) => {
    menu.querySelectorAll(".choice").forEach((choice, index) => (choice.hidden = index !== target.selectedIndex));
    drawVisibleCharts();
  });
}
drawVisibleCharts();
