// Memory over time, drawn by dygraphs. Its own legend takes markup, so it is given no name of ours.
"use strict";

const DASHES = [null, null, [7, 3], [2, 3], [10, 3, 2, 3], [14, 5], [4, 4], [10, 3, 2, 3, 2, 3], [2, 7], [16, 3, 5, 3], [7, 8]];

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const duration = (us) =>
  us >= 1e6 ? `${+(us / 1e6).toFixed(6)} s` : us >= 1e3 ? `${+(us / 1e3).toFixed(3)} ms` : `${us} \u00b5s`;

// Ticks at whole multiples of a step: a power of two for bytes, and 1, 2 or 5 times ten's else.
function ticker(label, base, pixelsEach) {
  return (low, high, pixels) => {
    const least = Math.max(((high - low) * pixelsEach) / pixels, 1);
    const power = base ** Math.floor(Math.log(least) / Math.log(base));
    const step = power * (base === 2 ? [1, 2] : [1, 2, 5, 10]).find((n) => n * power >= least);
    const first = Math.ceil(low / step);
    const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
    return values.map((v) => ({ v, label: v ? label(v) : "0" }));
  };
}

// The library starts a dash pattern afresh at each point, which makes short steps solid.
function drawSteps({ drawingContext: pen, points, plotArea: area, dygraph, setName }) {
  const known = points.filter((point) => Number.isFinite(point.canvasy));
  pen.save();
  pen.beginPath();
  pen.rect(area.x, area.y, area.w, area.h);
  pen.clip();
  pen.setLineDash(dygraph.getOption("strokePattern", setName) ?? []);
  pen.beginPath();
  known.forEach((point, index) => {
    pen.lineTo(point.canvasx, (known[index - 1] ?? point).canvasy);
    pen.lineTo(point.canvasx, point.canvasy);
  });
  pen.stroke();
  pen.restore();
}

class Chart {
  constructor(figure) {
    this.figure = figure;
    this.content = { marks: [], ...contentOf(figure) };
    this.visible = this.content.series.map((series) => !series.hidden);
    this.byTime = false;
    this.row = -1;
    this.plot = element("div.plot", {
      tabindex: 0,
      role: "application",
      "aria-label": `${figure.ariaLabel}. Arrow keys move, plus and minus zoom, and 0 shows all.`,
    });
    this.pins = element("div.pins");
    this.readout = element("figcaption.readout", { "aria-live": "polite" });
    figure.append(this.legend(), element("div.stage", {}, this.plot, this.pins), this.readout);
    this.plot.addEventListener("keydown", (event) => this.onKey(event));
    this.read(-1);
    this.draw();
    addEventListener("themechange", () => this.graph.updateOptions(this.options()));
  }

  get xs() {
    return this.byTime ? this.content.microseconds : this.content.events;
  }

  xOf(mark) {
    return this.byTime ? mark.microseconds : mark.event;
  }

  // A limit far above the lines would flatten them.
  get top() {
    const { series, limit, marks } = this.content;
    const shown = series.filter((_, index) => this.visible[index]);
    const sums = () => this.xs.map((_, row) => shown.reduce((sum, one) => sum + one.values[row], 0));
    const highest = Math.max(1, ...(this.content.stacked ? sums() : shown.flatMap((one) => one.values)));
    const asked = marks.map((mark) => Math.min(mark.level + (mark.request ?? 0), 1.4 * highest));
    return 1.12 * Math.max(highest, limit <= 4 * highest ? limit : 0, ...asked);
  }

  legend() {
    const { series, limit, marks, microseconds } = this.content;
    const swatch = (kind, dashes) =>
      element("svg.swatch", { "aria-hidden": true },
        element(`line.${kind}`, { x1: 0, x2: 28, y1: 6, y2: 6, "stroke-dasharray": dashes ?? "none" }));
    const items = series.map((one, index) => {
      const sample = one.fill ? element(`span.area.${one.tone ?? "h0"}`) : swatch(`h${index % 8}`, DASHES[index % DASHES.length]);
      const button = element("button", { type: "button", "aria-pressed": this.visible[index] }, sample, one.label);
      button.addEventListener("click", () => {
        this.visible[index] = !this.visible[index];
        button.setAttribute("aria-pressed", this.visible[index]);
        this.graph.updateOptions(this.options());
      });
      return button;
    });
    if (limit) items.push(element("span", {}, swatch("bad", [6, 4]), `Limit, ${size(limit)}`));
    if (marks.some((mark) => mark.kind === "refusal"))
      items.push(element("span", {}, element("b.bad", {}, "\u2715"), "Refused request"));
    if (microseconds?.at(-1)) {
      const choice = element("select", {}, new Option("event"), new Option("time"));
      choice.addEventListener("change", () => {
        this.byTime = choice.value === "time";
        this.draw();
      });
      items.push(element("label.across", {}, "Across: ", choice));
    }
    return element("div.legend", {}, ...items);
  }

  options() {
    const { series } = this.content;
    const axis = { gridLineColor: colour("line"), axisLineColor: colour("faint"), axisLabelFontSize: 12 };
    const styleOf = (one, index) => ({
      color: colour(one.tone ?? `h${index % 8}`),
      fillGraph: Boolean(one.fill),
      strokeWidth: one.fill ? 1.25 : 2,
      strokePattern: one.fill ? null : DASHES[index % DASHES.length],
    });
    return {
      labels: ["x", ...series.map((_, index) => `s${index}`)],
      series: Object.fromEntries(series.map((one, index) => [`s${index}`, styleOf(one, index)])),
      visibility: [...this.visible],
      valueRange: [0, this.top],
      axes: {
        x: { ...axis, drawGrid: false, axisLabelWidth: 72, ticker: ticker(this.byTime ? duration : grouped, 10, 100) },
        y: { ...axis, axisLabelWidth: 62, ticker: ticker(size, 2, 36) },
      },
    };
  }

  draw() {
    const rows = this.xs.map((x, row) => [x, ...this.content.series.map((one) => one.values[row] ?? null)]);
    if (rows[0][0] > 0 && rows[0][0] <= 1) rows.unshift([0, ...this.content.series.map(() => 0)]);
    this.padding = rows.length - this.xs.length;
    // The last step needs some width, to be seen.
    const [first, last] = [rows[0][0], Math.max(rows.at(-1)[0], ...this.content.marks.map((mark) => this.xOf(mark)))];
    this.whole = [first, last + ((last - first) / 60 || 1)];
    rows.push([this.whole[1], ...rows.at(-1).slice(1)]);
    this.graph?.destroy();
    this.graph = new Dygraph(this.plot, rows, {
      ...this.options(),
      dateWindow: this.whole,
      stepPlot: true,
      rightGap: 36, // half a label, or the last one is moved off its place
      plotter: [Dygraph.Plotters.fillPlotter, drawSteps],
      stackedGraph: Boolean(this.content.stacked),
      fillAlpha: this.content.stacked ? 0.55 : 0.22,
      legend: "never",
      showLabelsOnHighlight: false,
      underlayCallback: (pen, area, graph) => this.drawMarks(pen, area, graph),
      highlightCallback: (_event, _x, _points, row) => this.read(Math.min(row - this.padding, this.xs.length - 1)),
      unhighlightCallback: () => this.read(-1),
    });
  }

  drawMarks(pen, area, graph) {
    const line = (dashes, x1, y1, x2, y2) => {
      pen.setLineDash(dashes);
      pen.beginPath();
      pen.moveTo(x1, y1);
      pen.lineTo(x2, y2);
      pen.stroke();
    };
    pen.save();
    pen.strokeStyle = colour("bad");
    pen.lineWidth = 1.5;
    const { limit, marks } = this.content;
    if (limit) line([6, 4], area.x, graph.toDomYCoord(limit), area.x + area.w, graph.toDomYCoord(limit));
    this.pins.replaceChildren();
    for (const mark of marks.filter((one) => one.kind !== "end")) {
      const x = graph.toDomXCoord(this.xOf(mark));
      const y = Math.max(graph.toDomYCoord(mark.level + (mark.request ?? 0)), area.y + 10);
      if (x < area.x || x > area.x + area.w) continue;
      if (mark.request) line([], x, graph.toDomYCoord(mark.level), x, y);
      this.pins.append(this.pin(mark, x, Math.min(y, area.y + area.h - 18)));
    }
    pen.restore();
  }

  // The tabs below the chart are the keyboard's way to the same moments.
  pin(mark, x, y) {
    const isPeak = mark.kind === "peak";
    const title = `${mark.title}: ${size(mark.request ?? mark.level)}`;
    const pin = element(`span.pin.${isPeak ? "peak" : "bad"}`, { title, "aria-hidden": true }, isPeak ? "\u25b2" : "\u2715");
    Object.assign(pin.style, { left: `${x}px`, top: `${y}px` });
    if (mark.tab !== null) {
      pin.classList.add("opens");
      pin.addEventListener("click", () => all("[role=tab]", this.figure.parentElement)[mark.tab].click());
    }
    return pin;
  }

  read(row) {
    const { events, microseconds, series, marks } = this.content;
    this.row = row;
    this.readout.classList.toggle("hint", row < 0);
    if (row < 0) {
      this.readout.textContent = "Point or use \u2190 \u2192 to read it. Drag or press + to zoom; double-click or press 0 to see all.";
      return;
    }
    const when = `${this.content.unit ?? "Event"} ${grouped(events[row])}${microseconds ? `, at ${duration(microseconds[row])}` : ""}`;
    const values = series.filter((one, index) => this.visible[index] && one.values[row] !== undefined);
    const here = marks.filter((mark) => mark.event === events[row]).map((mark) => mark.title);
    this.readout.textContent = [when, ...values.map((one) => `${one.label}: ${size(one.values[row])}`), ...here].join("  \u00b7  ");
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const zoom = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[event.key];
    const row = moved(event, this.row, this.xs.length) ?? (zoom && Math.max(this.row, 0));
    if (row === undefined) return;
    const [low, high] = this.graph.xAxisRange();
    const [first, last] = this.whole;
    const x = this.xs[row];
    if (zoom || x < low || x > high) {
      const width = Math.min(Math.max((high - low) * (zoom ?? 1), 2), last - first);
      const start = Math.max(first, Math.min(x - width / 2, last - width));
      this.graph.updateOptions({ dateWindow: [start, start + width] });
    }
    this.graph.setSelection(row + this.padding);
    this.read(row);
  }
}

for (const figure of all("figure.chart")) {
  let chart;
  onWidth(figure, () => (chart ? chart.graph.resize() : (chart = new Chart(figure))));
}
