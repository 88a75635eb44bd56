// The pages' plots, drawn from the JSON that the page holds.
import { add, Chart, extent, short } from "./chart.js";

const $ = (selector) => document.querySelector(selector);
const COLOURS = ["#0d7c74", "#d9822b", "#4263c7", "#b8457f", "#6a9a23", "#7a55b5", "#2aa3cf", "#8c6a4a", "#c7403a", "#5b6b7a"];
const RAMP = [[68, 32, 122], [49, 104, 160], [28, 156, 137], [118, 198, 84], [240, 190, 40]];
const STANDINGS = { unclear: "not shown to be accurate enough", worse: "clearly not accurate enough", "no skill": "no better than guessing" };
const GREY = "#93a3b1";
const ALERT = "#c7403a";

function ramp(share) {
  const place = share * (RAMP.length - 1);
  const first = Math.min(Math.floor(place), RAMP.length - 2);
  return `rgb(${RAMP[first].map((start, n) => start + (place - first) * (RAMP[first + 1][n] - start))})`;
}

function colours({ values, classes }) {
  const [low, high] = extent(values);
  const colour = (value) => (classes ? COLOURS[value % COLOURS.length] : ramp((value - low) / (high - low)));
  return values.map((value) => (value == null || (classes && value < 0) ? GREY : colour(value)));
}

function key(text, background, kind = "") {
  const [entry, mark] = [document.createElement("span"), document.createElement("i")];
  mark.className = kind;
  mark.style.background = background;
  entry.append(mark, text);
  return entry;
}

function drawSpectra(box, spectra, { isGrey = false, opacity = 0.6, also = [] } = {}) {
  const x = extent(spectra.x, spectra.names ? 0.02 : 0);
  const chart = new Chart(box, {
    x: spectra.falls ? x.reverse() : x,
    y: extent([...spectra.lines.flat(), ...also], 0.04),
    xLabel: spectra.label,
    yLabel: spectra.names ? "Value" : "Signal",
    xTicks: spectra.names?.map(([at, name]) => [at, name.slice(0, 18)]),
  });
  const inks = colours(spectra);
  if (spectra.lines.length < 20) opacity = Math.min(1, 1.5 * opacity);
  spectra.lines.forEach((line, n) => chart.trace(spectra.x, line, isGrey ? GREY : inks[n], { opacity }));
  return chart;
}

// The file that was opened

function drawFile(spectra, leaveOut) {
  const chart = drawSpectra($("#spectra"), spectra);
  const legend = $("#colours");
  if (spectra.classes) {
    legend.replaceChildren(...spectra.classes.slice(0, COLOURS.length).map((name, n) => key(name, COLOURS[n])));
  } else if (spectra.values.some((value) => value != null)) {
    const [low, high] = extent(spectra.values).map(short);
    const scale = key(high, `linear-gradient(90deg, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})`, "ramp");
    scale.prepend(`${legend.dataset.title}: ${low}`);
    legend.replaceChildren(scale);
  }
  if (!("ranges" in $("#spectra").dataset)) return;
  for (const { value } of document.querySelectorAll("[name=leave_out]")) {
    const [first, last] = extent(value.split(":").map((end) => chart.x(Number(end))).flatMap((at) => [at - 1, at + 1]));
    chart.strip(chart.svg, first, last, "left-out");
  }
  let start, strip;
  chart.svg.onpointerdown = (event) => {
    [start] = chart.pointer(event);
    chart.svg.setPointerCapture(event.pointerId);
  };
  chart.svg.onpointermove = (event) => {
    if (start == null) return;
    strip?.remove();
    strip = chart.strip(chart.svg, start, chart.pointer(event)[0], "left-out");
  };
  chart.svg.onpointerup = (event) => {
    const [end] = chart.pointer(event);
    const beyond = (pixel) => chart.valueAt(pixel + (pixel === chart.right) - (pixel === chart.left));
    start != null && Math.abs(end - start) > 3 ? leaveOut(beyond(start), beyond(end)) : strip?.remove();
    start = null;
  };
}

// The verdict

function drawCurve(study) {
  const { candidates, methods, full, allowed } = study;
  const sizes = [...new Set(candidates.map((one) => one.size))];
  const best = candidates.find((one) => one.best);
  const highest = Math.max(...candidates.map((one) => one.errors[0]), best.errors[2], full.error);
  const top = 1.08 * Math.min(Math.max(highest, allowed), 4 * Math.max(best.errors[2], allowed, full.error));
  const chart = new Chart($("#curve"), {
    x: extent(sizes.map(Math.log), 0.06),
    y: [0, top || 1],
    xLabel: `Number of ${study.nouns}`,
    yLabel: study.errorName[0].toUpperCase() + study.errorName.slice(1),
    xTicks: sizes.map((size) => [Math.log(size), String(size)]),
  });
  const { svg, left, right } = chart;
  const x = (one) => chart.x(Math.log(one.size));
  const y = (error) => chart.y(Math.min(error, top));
  const ink = (method) => COLOURS[methods.indexOf(method) % COLOURS.length];
  add(svg, "rect", { class: "allowed", x: left, width: right - left, y: y(allowed), height: chart.bottom - y(allowed) });
  add(svg, "line", { class: "full", x1: left, x2: right, y1: y(full.error), y2: y(full.error) });
  for (const method of methods) {
    const points = candidates.filter((one) => one.method === method).map((one) => [x(one), y(one.errors[0])]);
    add(svg, "polyline", { class: "curve", points: points.join(" "), stroke: ink(method) });
  }
  for (const one of candidates) {
    const fill = one.errors[0] > top ? "white" : ink(one.method); // a hollow point is off the scale
    add(svg, "circle", { cx: x(one), cy: y(one.errors[0]), r: 3.2, fill, stroke: ink(one.method) });
  }
  add(svg, "circle", { class: "best", cx: x(best), cy: y(best.errors[0]), r: 8 });
  const keys = methods.map((method) => key(method, ink(method)));
  $("#methods").replaceChildren(...keys, key(full.name, "", "full"), key("allowed", "", "allowed"));

  const spectrum = drawSpectra($("#bands"), study.spectra, { isGrey: true, opacity: 0.3 });
  const marker = add(svg, "g");
  let current;
  function choose(one) {
    if (!one || one === current) return;
    current = one;
    const [error, low, high] = one.errors.map(y);
    marker.replaceChildren();
    add(marker, "line", { class: "interval", x1: x(one), x2: x(one), y1: low, y2: high, stroke: ink(one.method) });
    add(marker, "circle", { cx: x(one), cy: error, r: 5.5, fill: ink(one.method), stroke: "white" });
    spectrum.svg.replaceChildren();
    one.at.forEach((at, n) => {
      const half = (one.widths?.[n] ?? 0) / 2;
      const [first, last] = extent([spectrum.x(at - half), spectrum.x(at + half), spectrum.x(at) - 1.25, spectrum.x(at) + 1.25]);
      spectrum.strip(spectrum.svg, first, last, half ? "filter" : "band").setAttribute("fill", ink(one.method));
    });
    $("#candidate").textContent = `${one.counted} by ${one.method}${one.best ? ": the best candidate" : ""}`;
    $("#candidate-error").textContent = `Held-out ${study.errorName.replace(" (%)", "")} ${one.errorText} · ${STANDINGS[one.standing] ?? one.standing}`;
    $("#candidate-bands").textContent = `${one.best ? "Chosen on all samples" : "Chosen in a typical split"}: ${one.bands}`;
    Object.assign($("#curve"), { ariaValueMin: 0, ariaValueMax: candidates.length - 1, ariaValueNow: candidates.indexOf(one) });
    $("#curve").ariaValueText = `${$("#candidate").textContent}, ${one.errorText}, ${one.bands}`;
  }
  svg.onpointermove = (event) => {
    const [across, down] = chart.pointer(event);
    const distance = (one) => Math.hypot(4 * (x(one) - across), y(one.errors[0]) - down);
    choose(candidates.reduce((nearest, one) => (distance(one) < distance(nearest) ? one : nearest)));
  };
  $("#curve").onkeydown = (event) => {
    const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const across = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!along && !across) return;
    event.preventDefault();
    const line = along ? candidates.filter((one) => one.method === current.method) : candidates;
    choose(line[line.indexOf(current) + (along ?? across)]);
  };
  choose(best);
}

function drawSamples({ spectra, outliers, fit }) {
  const inputs = [...document.querySelectorAll("[name=sample]")];
  const chosen = inputs.findIndex((input) => input.checked);
  if (fit) {
    const range = extent([...fit.usual.flat(), ...fit.outliers.flat()], 0.05);
    const { svg, x, y } = new Chart($("#fit"), { x: range, y: range, xLabel: "Lab value", yLabel: "Held-out prediction" });
    add(svg, "line", { class: "full", x1: x(range[0]), y1: y(range[0]), x2: x(range[1]), y2: y(range[1]) });
    for (const [lab, predicted] of fit.usual) add(svg, "circle", { class: "usual", cx: x(lab), cy: y(predicted), r: 3 });
    fit.outliers.forEach(([lab, predicted], n) => {
      const dot = add(svg, "circle", { class: n === chosen ? "outlier chosen" : "outlier", cx: x(lab), cy: y(predicted), r: 5.5 });
      add(dot, "title", {}, inputs[n].value);
      dot.onclick = () => inputs[n].click();
    });
  }
  if (chosen < 0) return;
  const chart = drawSpectra($("#outlier"), spectra, { isGrey: true, opacity: 0.3, also: outliers[chosen] });
  chart.trace(spectra.x, outliers[chosen], ALERT, { width: 2 });
  $("#outlier-words").textContent = `Sample ${inputs[chosen].value}: ${inputs[chosen].dataset.words}`;
  $("#without").textContent = `Run again without sample ${inputs[chosen].value}`;
}

let observer;

export function mountPlots(leaveOut) {
  observer?.disconnect();
  if (!$("#plot")) return;
  const data = JSON.parse($("#plot").textContent);
  let width;
  function draw() {
    if (width === $(".plot").clientWidth || $(".plot").clientWidth < 100) return;
    width = $(".plot").clientWidth;
    if ($("#spectra")) return drawFile(data, leaveOut);
    drawCurve(data);
    drawSamples(data);
  }
  $("#outliers")?.addEventListener("change", () => drawSamples(data));
  observer = new ResizeObserver(draw);
  observer.observe($(".plot"));
  draw();
}
