// The server renders every page. This script sends forms without leaving them, uploads files and follows a run.
import { mountPlots } from "./plots.js";

const $ = (selector) => document.querySelector(selector);
const rangeEnds = () => [...document.querySelectorAll("#range-from, #range-to")];
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const ENDED = "The app does not answer. Start it again with the command bandpick app. Your studies are kept.";

function showError(sentence) {
  $("#error").hidden = !sentence;
  $("#error p").textContent = sentence ?? "";
}

let pending = 0;

async function busy(words, work) {
  showError(null);
  pending += 1;
  $("#busy").textContent = words;
  $("main").ariaBusy = true;
  try {
    await work();
  } catch (error) {
    showError(error.message);
  } finally {
    pending -= 1;
    if (!pending) [$("#busy").textContent, $("main").ariaBusy] = ["", false];
  }
}

async function ask(address, body) {
  const options = { method: body ? "POST" : "GET", body, headers: { "X-In-Place": "1" } };
  const response = await fetch(address, options).catch(() => Promise.reject(new Error(ENDED)));
  if (!response.ok) throw new Error((await response.json().catch(() => ({ error: response.statusText }))).error);
  return response;
}

const pageAt = async (address) => new DOMParser().parseFromString(await (await ask(address)).text(), "text/html");

// Put a page in place of this one, and keep the focus, the unfolded parts and a range that is being typed.
function show(page, address) {
  const focused = document.activeElement.id;
  for (const { id } of document.querySelectorAll("details[open]")) page.getElementById(id)?.setAttribute("open", "");
  for (const { id, value } of rangeEnds()) page.getElementById(id)?.setAttribute("value", value);
  $("main").replaceChildren(...page.querySelector("main").children);
  history.replaceState(null, "", address);
  mount();
  document.getElementById(focused)?.focus({ preventScroll: true });
}

// A live form is mirrored in the address, so that a reload or a second tab loses nothing.
function addressOf(form, changes = {}) {
  const query = new URLSearchParams([...new FormData(form)].filter(([name, text]) => text && !(name in changes)));
  for (const [name, text] of Object.entries(changes)) if (text) query.append(name, text);
  return `${"live" in form.dataset ? location.pathname : form.action}?${query}`;
}

let latest = 0;

function refresh(changes = {}) {
  const turn = ++latest;
  return busy("Reading…", async () => {
    let address, page;
    do {
      address = addressOf($("[data-live]"), changes);
      page = await pageAt(address);
    } while (turn === latest && address !== addressOf($("[data-live]"), changes)); // it was edited meanwhile
    if (turn === latest) show(page, address);
  });
}

function leaveOut(low, high) {
  const input = Object.assign(document.createElement("input"), { type: "hidden", name: "leave_out" });
  input.value = `${low}:${high}`;
  $("[data-live]").append(input);
  refresh();
}

function leaveOutTyped() {
  const ends = rangeEnds().map((input) => input.value);
  if (!ends.every(Boolean)) return showError("Type both ends of the range.");
  for (const input of rangeEnds()) input.value = "";
  leaveOut(...ends);
}

// Uploads

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(some.map(filesIn))).flat());
  }
  return files;
}

function upload(form, option, found, folder) {
  return busy("Reading your files…", async () => {
    const files = (await found).filter((file) => !file.name.startsWith("."));
    const { mostMegabytes, mostFiles } = document.body.dataset;
    if (files.length > mostFiles || files.reduce((sum, file) => sum + file.size, 0) > 1e6 * mostMegabytes) {
      throw new Error(`An upload may have at most ${mostMegabytes} MB and ${mostFiles} files. The command line has no limit.`);
    }
    const body = new FormData();
    body.append("folder", folder ?? "");
    for (const file of files) body.append("files", file, file.name);
    const changes = { [option]: (await (await ask("/uploads", body)).json()).upload };
    if ("live" in form.dataset) return refresh(changes);
    const address = addressOf(form, changes);
    await ask(address); // the server keeps what it has read, and this page can say that it is busy
    location.assign(address);
  });
}

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  $("[data-drop]")?.classList.add("over");
});
document.addEventListener("dragleave", () => $("[data-drop]")?.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  $("[data-drop]")?.classList.remove("over");
  const input = $("[data-upload]:not(#standards)");
  if (!input || !event.dataTransfer.files.length) return;
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  const folder = entries.find((entry) => entry.isDirectory);
  const found = folder ? Promise.all(entries.map(filesIn)).then((lists) => lists.flat()) : [...event.dataTransfer.files];
  upload(input.form, input.dataset.upload, found, folder?.name);
});

async function download(link) {
  const response = await ask(link.href); // a refusal then shows as a sentence, not as a broken file
  const header = response.headers.get("Content-Disposition");
  const name = decodeURIComponent((header.match(/filename\*=UTF-8''(.+)/) ?? header.match(/filename="?([^";]+)/))[1]);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// A running study

function duration(seconds) {
  if (seconds < 55) return `${5 * Math.ceil(seconds / 5 + 0.01)} seconds`;
  if (seconds < 90) return "a minute";
  return seconds < 7200 ? `${Math.round(seconds / 60)} minutes` : `${(seconds / 3600).toFixed(1)} hours`;
}

function showProgress({ stage = "start", done, total, seconds_left: left }) {
  const stages = [...document.querySelectorAll("[data-stage]")];
  const now = stages.findIndex((item) => item.dataset.stage === stage);
  stages.forEach((item, number) => (item.className = number < now ? "done" : number === now ? "now" : ""));
  if (!total) return;
  $("progress").value = Math.max($("progress").value, (0.95 * done) / total);
  $("#done").textContent = `${done.toLocaleString("en")} of the ${total.toLocaleString("en")} fits planned so far`;
  const estimate = left == null ? "" : `${stage === "sizes" ? "At least" : "About"} ${duration(left)} left`;
  $("#left").textContent = stage === "models" ? "Nearly done" : estimate;
}

async function untilEnded(address, tell = () => {}) {
  for (;;) {
    const progress = await ask(address).then((response) => response.json(), (error) => showError(error.message));
    if (progress && $("#error p").textContent === ENDED) showError(null);
    if (progress && progress.state !== "running") return show(await pageAt(location.href), location.href);
    if (progress) tell(progress);
    await pause(progress ? 0.5 : 3);
  }
}

// Events

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if ("sent" in form.dataset || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.dataset.sent = "";
  busy(form.dataset.busy ?? "One moment…", async () => {
    const { go } = await (await ask(form.action, new URLSearchParams(new FormData(form)))).json();
    const tell = ({ done, total }) => done < total && ($("#busy").textContent = `${form.dataset.busy} ${done} of ${total} fits`);
    await (form.dataset.wait ? untilEnded(form.dataset.wait, tell) : location.assign(go));
  }).finally(() => delete form.dataset.sent);
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.upload) {
    const files = [...target.files];
    target.value = ""; // so that a corrected file of the same name can be chosen
    if (files.length) upload(target.form, target.dataset.upload, files, files[0].webkitRelativePath.split("/")[0]);
    return;
  }
  for (const answer of document.querySelectorAll(".answer")) {
    answer.querySelector("fieldset").disabled = !answer.querySelector("input").checked;
  }
  if (target.id === "target-unit") $("[data-unit]").textContent = target.value;
  if (target.id === "target") refresh({ classes: "" }); // that answer was about the earlier target
  else if (target.closest("[data-reads]")) refresh();
  else if (target.closest("[data-live]")) history.replaceState(null, "", addressOf(target.form));
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  const data = control?.dataset ?? {};
  if (data.set) refresh(JSON.parse(data.set));
  if ("dismiss" in data) showError(null);
  if (control?.id === "leave-out") leaveOutTyped();
  if ("remove" in data) {
    control.parentElement.remove();
    refresh();
  }
  if (data.copy) {
    navigator.clipboard.writeText(document.getElementById(data.copy).textContent).then(() => (control.textContent = "Copied"));
  }
  if ("download" in data) {
    event.preventDefault();
    busy("Writing the file…", () => download(control));
  }
});

// In a live form, Enter applies a field. It must not start a study or adapt a model by accident.
document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.key !== "Enter" || !target.matches("[data-live] input:not([type=file])")) return;
  event.preventDefault();
  if (target.closest("[data-range-entry]")) leaveOutTyped();
  else target.dispatchEvent(new Event("change", { bubbles: true }));
});

function mount() {
  mountPlots(leaveOut);
  const address = $("[data-progress]")?.dataset.progress;
  if (address) untilEnded(address, showProgress).catch((error) => showError(error.message));
}

mount();
