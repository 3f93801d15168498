"use strict";
// What the three tabs share. All text reaches the page through `make`, as text nodes, and so never as markup.

const TOKEN = new URLSearchParams(location.search).get("token");
const MAX_UPLOAD_MB = 64;
const byId = (id) => document.getElementById(id);

/** make("p.quiet", {title: "x"}, "text", child); the properties are optional, and empty children are left out. */
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

async function call(path, body, method = body === undefined ? "GET" : "POST") {
  const isFile = body instanceof Blob;
  if (isFile && body.size > MAX_UPLOAD_MB * 2 ** 20) throw new Error(`That is over the limit of ${MAX_UPLOAD_MB} MB.`);
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  const response = await fetch(`/v1/${path}`, { method, headers, body: isFile ? body : JSON.stringify(body) })
    .catch(() => { throw new Error("Vision Memory does not answer. Is it still running?"); });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response.headers.get("Content-Type") === "image/jpeg" ? response.blob() : response.json();
}

let toastTimer;
function say(message, failed = false) {
  const toast = fill(byId("toast"), message);
  toast.className = failed ? "bad" : "";
  // Shown afresh, so that it lies above an open dialog.
  toast.togglePopover(false);
  toast.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.togglePopover(false), 3000 + 50 * message.length);
}
addEventListener("unhandledrejection", (event) => say(event.reason.message, true));

/** Writes, says what happened, and brings the counts up to date. */
async function change(path, body, method) {
  const answer = await call(path, body, method);
  if (answer.message) say(answer.message);
  showSummary();
  return answer;
}

function button(label, action, classes = "") {
  const element = make(`button.${classes}`, { type: "button" }, label);
  element.onclick = () => busy(element, action);
  return element;
}

async function busy(element, action) {
  element.disabled = true;
  try { await action(); } finally { element.disabled = false; }
}

/** `submit` gets the values of the named fields. */
function form(classes, label, submit, ...fields) {
  const go = make("button.primary", label);
  const element = make(`form.${classes}`, fields, classes.includes("stack") ? make("div.bar", go) : go);
  element.onsubmit = (event) => {
    event.preventDefault();
    busy(go, () => submit(Object.fromEntries(new FormData(element))));
  };
  return element;
}

const field = (label, tag, properties) => make("label.stack", make("span.quiet", label), make(tag, properties));

function onFile(input, action) {
  input.onchange = () => {
    const [file] = input.files;
    input.value = "";
    if (file) action(file);
  };
}

// A picture needs the token, so it is fetched; and only once it is in sight.
const pictures = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    pictures.unobserve(target);
    call(`pictures/${target.dataset.id}`).then((blob) => {
      target.onload = () => URL.revokeObjectURL(target.src);
      target.src = URL.createObjectURL(blob);
    }, () => target.replaceWith(picture()));
  }
}, { rootMargin: "300px" });

function picture(id, otherwise = "no picture") {
  if (!id) return make("div.picture", otherwise);
  const image = make("img.picture", { alt: "" });
  image.dataset.id = id;
  pictures.observe(image);
  return image;
}

function openSheet(title, ...children) {
  const sheet = byId("sheet");
  fill(sheet, make("div.stack", make("div.bar", make("h2.grow", title), button("Close", () => sheet.close())), ...children));
  if (!sheet.open) sheet.showModal();
}

const STATUSES = { VERIFIED: ["good", "verified"], REJECTED: ["bad", "rejected"] };
const statusTag = (status) => {
  const [tone, word] = STATUSES[status] ?? ["warn", "unverified"];
  return make(`span.tag.${tone}`, word);
};
const layerTag = (layer) => make(`span.tag.${layer}`, { ai: "AI", none: "unknown" }[layer] ?? layer);
const empty = (title, text) => make("div.empty", make("h2", title), make("p", text));
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const inWords = (look) => [look.shape, look.colour, look.texture,
  look.size_m && `${look.size_m.map((side) => Math.round(side * 100)).join(" × ")} cm`].filter(Boolean).join(", ");

function origin(record) {
  const who = { AI: "the AI", ADMIN: "an admin" }[record.source] ?? (record.speakers?.filter(Boolean).join(", ") || "a user");
  return make("p.quiet", `From ${who} · confidence ${record.confidence.toFixed(2)} · ${when(record.recorded)}`);
}

let stats = { admin: false, ai: "off" };
async function showSummary() {
  stats = await call("memory/stats");
  const { counts } = stats;
  document.body.classList.toggle("read-only", !stats.admin);
  fill(byId("waiting"), counts.awaiting_review.toLocaleString()).hidden = !counts.awaiting_review;
  fill(byId("summary"), [stats.scope, counted(counts.concept, "object"), counted(counts.static + counts.dynamic, "fact"),
    `AI ${stats.ai}`, !stats.admin && "read-only"].filter(Boolean).join(" · "));
}
