// The Memory tab: objects and facts, and a sheet for each.

const OBJECTS_A_PAGE = 16, FACTS_A_PAGE = 20, TYPING_MS = 200;

const showMemory = () => Promise.all([
  showList("objects", "concepts", OBJECTS_A_PAGE, "div.tiles", objectTile, "Teach one on the Live tab, from the camera or from a photo."),
  showList("facts", "facts", FACTS_A_PAGE, "div.card.rows", factRow, "Add one, or upload a CSV, JSON or YAML file with memoryKey, title and content."),
]);

async function showList(noun, path, first, container, draw, advice) {
  const q = byId("search").value, list = make(container), more = button("Show more", () => load(4 * first), "more");
  async function load(limit) {
    const { items, total } = await call(`${path}?${new URLSearchParams({ q, limit, offset: list.childElementCount })}`);
    list.append(...items.map(draw));
    more.hidden = list.childElementCount >= total;
    return total;
  }
  const total = await load(first);
  if (q !== byId("search").value) return;
  fill(byId(noun),
    make("h2", noun[0].toUpperCase() + noun.slice(1), " ", make("span.quiet", total.toLocaleString())),
    total ? [list, more] : q ? make("p.quiet", "None matches.") : empty(`No ${noun} yet`, advice));
}

const objectTile = (concept) => button([
  picture(concept.cover),
  make("b", { title: concept.name }, concept.name),
  make("span.quiet", concept.status === "VERIFIED" ? counted(concept.views, "view") : statusTag(concept.status)),
], () => showObject(concept.id), "tile");

const factRow = (fact) => make("div",
  make("div.grow", make("b", fact.title), " ", fact.memoryKey && make("span.quiet", fact.memoryKey), make("p.clipped", fact.content)),
  fact.validTo && new Date(fact.validTo) < new Date() && make("span.tag", "ended"),
  fact.status !== "VERIFIED" && statusTag(fact.status), layerTag(fact.kind),
  button(stats.admin ? "Edit" : "Open", () => showFact(fact)));

async function auditLog(id) {
  const { changes } = await call(`history/${id}`);
  return [make("h3", "History"), make("div.rows", changes.reverse().map(({ action, value, recorded, origin }) => make("div",
    make("span.tag", action),
    make("span.grow.clipped", value ? [value.name ?? value.title, value.content].filter(Boolean).join(": ") : ""),
    make("span.quiet", `${when(recorded)} · store ${origin.slice(0, 8)}`))))];
}

function forgetButton(id, what) {
  return button("Forget", async () => {
    if (!confirm(`Erase ${what}, with its history, for good?`)) return;
    await change(`memory/${id}`, undefined, "DELETE");
    await closeSheet();
  }, "danger.admin");
}

function closeSheet() {
  byId("sheet").close();
  return showMemory();
}

async function showFact(fact) {
  const readOnly = !stats.admin, save = async (values) => {
    await (fact ? change("edit", { id: fact.id, ...values }) : change("add_static", values));
    await closeSheet();
  };
  const editor = form("stack", fact && fact.status !== "VERIFIED" ? "Save and verify" : "Save", save,
    !fact && field("Key: an object's name, or the text of its code", "input", { name: "key", required: true, maxLength: 200 }),
    field("Title", "input", { name: "title", value: fact?.title ?? "", required: true, maxLength: 200, readOnly }),
    field("Content", "textarea", { name: "content", value: fact?.content ?? "", required: true, rows: 4, readOnly }));
  editor.lastChild.classList.add("admin");
  if (fact) editor.lastChild.append(forgetButton(fact.id, "this fact"));
  openSheet(fact?.title ?? "A new static fact", editor, fact && [origin(fact), ...await auditLog(fact.id)]);
}

async function showObject(id) {
  const [concept, log] = await Promise.all([call(`concepts/${id}`), auditLog(id)]), { dossier } = concept;
  const write = async (operation, body) => {
    await change(operation, body);
    await Promise.all([showObject(id), showMemory()]);
  };
  const viewTile = (view) => make("div.tile",
    picture(view.pixels && view.id, inWords(view.appearance)),
    view.status !== "VERIFIED" && statusTag(view.status),
    button("Remove", () => confirm("Erase this view for good?") && write("remove_view", { id: view.id }), "admin"));
  const episodeRow = (episode) => make("div", picture(episode.id, "–"),
    make("div.grow", make("b", episode.place), " ", episode.position_m && make("span.quiet", `(${episode.position_m.map((each) => each.toFixed(2)).join(", ")})`),
      make("p.quiet", `${when(episode.since)} to ${when(episode.until)}`, episode.near.length && ` · near ${episode.near.join(", ")}`)),
    episode.gone && make("span.tag", "then gone"), !episode.verified && statusTag(""));
  const summary = [
    ["Last seen", dossier.found ? `${dossier.place}, ${when(dossier.last_seen)}` : "never"], ["Usual place", dossier.usual_place],
    ["Usually near", dossier.usual_neighbours.join(", ")], ["Also called", concept.aliases.join(", ")],
    ...dossier.facts.map((fact) => ["Fact", fact.content]), ["Notes", !stats.admin && concept.notes],
  ];
  openSheet([concept.name, " ", statusTag(concept.status)],
    make("div.tiles", concept.views.map(viewTile)),
    make("h3", "Dossier"),
    make("div.steps", summary.map(([label, text]) => text && [make("span.quiet", label), make("span.said", text)])),
    form("bar.admin", "Save notes", ({ notes }) => write("note", { id, notes }), make("textarea.grow", { name: "notes", rows: 1, value: concept.notes, placeholder: "Notes", ariaLabel: "Notes" })),
    dossier.found && [make("h3", "Timeline"), make("div.rows", dossier.episodes.map(episodeRow))],
    log,
    make("div.bar.admin",
      form("bar.grow", "Rename", ({ name }) => write("rename", { id, name }), make("input", { name: "name", value: concept.name, ariaLabel: "Name", required: true, maxLength: 200 })),
      forgetButton(id, `${concept.name}, its views and its episodes`)));
}

let typingTimer;
byId("search").oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(showMemory, TYPING_MS);
};
byId("add-fact").onclick = () => showFact();
onFile(byId("seed"), async (file) => {
  await change(`seed?${new URLSearchParams({ name: file.name })}`, file);
  await showMemory();
});
