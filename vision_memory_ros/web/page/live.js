// The Live tab. Pointing at the picture freezes it, so that what is taught is what was on the screen.

const POLL_MS = 100, IDLE_POLL_MS = 1000, DRAG_PIXELS = 6;
const live = { still: null, frozen: false, isPhoto: false, hasCamera: false, listed: "" };

async function poll() {
  if (!live.frozen && !document.hidden && !byId("live").hidden) {
    const { cameras, still } = await call(`live?${new URLSearchParams({ camera: byId("camera").value })}`)
      .catch(() => ({ cameras: [], still: null }));
    if (byId("camera").length !== cameras.length) {
      fill(byId("camera"), cameras.map((name) => make("option", name))).hidden = cameras.length < 2;
    }
    live.hasCamera = Boolean(still);
    if (!live.frozen) showStill(still);
  }
  setTimeout(poll, live.hasCamera ? POLL_MS : IDLE_POLL_MS);
}

function showStill(still) {
  live.still = still;
  byId("stage").hidden = !still;
  byId("no-camera").hidden = Boolean(still);
  if (still) {
    byId("stage").style.setProperty("--aspect", still.width / still.height);
    byId("frame").src = `data:image/jpeg;base64,${still.jpeg}`;
    drawBoxes();
  }
  listObjects(still?.objects ?? []);
}

const area = (object) => object.box[2] * object.box[3];
const nameOf = (object) => (object.name ? `${object.name}${object.verified ? "" : "?"}` : "Unknown");

function drawBoxes(chosen) {
  const { width, height, objects } = live.still;
  const all = chosen && !objects.includes(chosen) ? [...objects, chosen] : [...objects];
  fill(byId("boxes"), all.sort((a, b) => area(b) - area(a)).map((object) => {
    const [x, y, w, h] = object.box;
    const box = make(`div.box.${object.layer}.${object === chosen ? "chosen" : ""}.${y < height / 20 ? "top" : ""}`,
      object.name && make("span", nameOf(object)));
    Object.assign(box.style, { left: `${100 * x / width}%`, top: `${100 * y / height}%`, width: `${100 * w / width}%`, height: `${100 * h / height}%` });
    return box;
  }));
}

function listObjects(objects) {
  const named = objects.filter((object) => object.name), unknown = objects.length - named.length;
  const listed = JSON.stringify([Boolean(live.still), named.map((object) => [object.track_id, nameOf(object), object.layer])]);
  if (listed !== live.listed) {
    live.listed = listed;
    const pick = ({ track_id }) => choose(live.still.objects.find((object) => object.track_id === track_id));
    fill(byId("inspector"),
      make("h2", live.isPhoto ? "In this photo" : "In view"),
      named.map((object) => button([make("span.grow", nameOf(object)), layerTag(object.layer)], () => pick(object), "pick")),
      make("p.quiet", { id: "unknown" }),
      make("p.quiet", "Click an object to see how it was judged. ",
        make("span.admin", "To teach one, click it or drag a box round it, and type its name.")));
  }
  fill(byId("unknown"), unknown ? `${counted(unknown, "unknown object")}.` : named.length ? "" : "Nothing yet.");
}

function freeze() {
  if (!live.frozen) call(`stills/${live.still.id}/hold`, {});
  live.frozen = true;
  fill(byId("resume"), live.hasCamera ? "Back to live" : live.isPhoto ? "Close the photo" : "Back").hidden = false;
}

function resume() {
  Object.assign(live, { frozen: false, isPhoto: false, listed: "" });
  byId("resume").hidden = true;
  showStill(live.hasCamera ? live.still : null);
}

function showPhoto(still) {
  Object.assign(live, { frozen: true, isPhoto: true, listed: "", still });
  freeze();
  showStill(still);
}

async function finish(operation, body) {
  await change(`stills/${live.still.id}/${operation}`, body);
  if (live.isPhoto) showPhoto(await call(`stills/${live.still.id}/recognize`, {}));
  else resume();
}

/** `object` is one of the still's, or just a box that was drawn. */
function choose(object) {
  freeze();
  drawBoxes(object);
  live.listed = "";
  const { track_id, box } = object, isNamed = Boolean(object.name);
  const name = make("input", { name: "name", placeholder: isNamed ? "Its right name" : "Its name", ariaLabel: "Its name", required: true, maxLength: 200, autocomplete: "off" });
  const teach = ({ name }) => finish(isNamed ? "correct" : "teach", track_id ? { name, track_id } : { name, box });
  const ask = async () => choose(Object.assign(object, await change(`stills/${live.still.id}/ask`, { track_id })));
  fill(byId("inspector"),
    make("div.bar", make("h2.grow", track_id ? object.name || "Unknown object" : "New object"),
      isNamed && [layerTag(object.layer), statusTag(object.verified ? "VERIFIED" : "")]),
    track_id && make("p.quiet", [isNamed && `Confidence ${object.confidence.toFixed(2)}`, inWords(object.appearance)].filter(Boolean).join(" · ")),
    [object.content, ...(object.facts ?? []).map((fact) => fact.content)].map((text) => text && make("p.said", text)),
    form("bar.admin", "Teach", teach, name),
    isNamed && button("This is wrong", () => finish("correct", { track_id }), "danger.admin"),
    track_id && !isNamed && stats.ai !== "off" && button("Ask the AI (sends this crop)", ask),
    track_id && explanation(object));
  if (!isNamed) name.focus({ preventScroll: true });
}

function explanation({ steps, scores, matching, conflicting, runner_up, runner_up_score, name }) {
  const tone = (part) => (matching.includes(part) ? "good" : conflicting.includes(part) ? "bad" : "quiet");
  return [
    make("h3", "The chain"),
    make("div.steps", steps.map((step) => [
      make("b", step.layer === "ai" ? "AI" : step.layer),
      make("span", make(`span.${step.status === "found" ? "good" : ""}`, step.status.replace("_", " ")), make("span.quiet", ` · ${step.detail}`)),
    ])),
    Object.keys(scores).length && make("h3", "Part scores"),
    make("div.scores", Object.entries(scores).map(([part, score]) => [
      make("span", part), make(`progress.${tone(part)}`, { value: score ?? 0, ariaLabel: part }), make("span.quiet", score?.toFixed(2) ?? "–"),
    ])),
    runner_up && make("p.quiet", `${name ? "Runner-up" : "Nearest"}: ${runner_up}, ${runner_up_score.toFixed(2)}`),
  ];
}

function dropChoice() {
  if (live.isPhoto) showStill(live.still);
  else resume();
}

byId("stage").onpointerdown = (down) => {
  if (down.button) return;
  const stage = byId("stage"), bounds = stage.getBoundingClientRect(), { width, height, objects } = live.still;
  const within = (share, size) => Math.round(Math.min(Math.max(share, 0), 1) * size);
  const at = (event) => [within((event.clientX - bounds.left) / bounds.width, width), within((event.clientY - bounds.top) / bounds.height, height)];
  const isDrag = (event) => Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > DRAG_PIXELS;
  const [x, y] = at(down);
  const drawn = (event) => {
    const [u, v] = at(event);
    return { layer: "none", box: [Math.min(x, u), Math.min(y, v), Math.abs(u - x), Math.abs(v - y)] };
  };
  down.preventDefault();
  freeze();
  stage.setPointerCapture(down.pointerId);
  stage.onpointermove = (event) => isDrag(event) && drawBoxes(drawn(event));
  stage.onpointerup = stage.onpointercancel = (event) => {
    stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
    const under = objects.filter(({ box }) => x >= box[0] && y >= box[1] && x <= box[0] + box[2] && y <= box[1] + box[3]);
    const chosen = isDrag(event) ? drawn(event) : under.sort((a, b) => !a.name - !b.name || area(a) - area(b))[0];
    if (chosen && event.type === "pointerup") choose(chosen);
    else dropChoice();
  };
};
byId("resume").onclick = resume;
onFile(byId("photo"), async (file) => {
  say("Looking at the photo…");
  showPhoto(await call("photos", file));
  byId("toast").togglePopover(false);
});
addEventListener("keydown", (event) => event.key === "Escape" && live.frozen && !byId("live").hidden && dropChoice());
