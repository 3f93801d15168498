// The Review tab. A key acts on the card that has the focus, and the focus then passes to the next.

async function showReview(focused = 0) {
  const { items, total, conflicts } = await call("review");
  const contested = new Set(conflicts.map((conflict) => conflict.new.id));
  const cards = [...conflicts.map(conflictCard), ...items.filter((item) => !contested.has(item.id)).map(reviewCard)];
  fill(byId("queue"), cards,
    total > items.length && make("p.quiet.more", `${(total - items.length).toLocaleString()} more follow as you review these.`),
    !cards.length && empty("Nothing to review", "What the AI names, and what people tell the robot, waits here until you verify it."));
  byId("keys").hidden = !cards.length;
  cards[Math.min(focused, cards.length - 1)]?.focus();
}

/** `actions` are key, label, class, and a function of the card that returns false if the card stays. */
function card(children, actions) {
  const element = make("article.card.item", { tabIndex: 0 }, ...children);
  element.append(make("div.bar.admin", actions.map(([key, label, classes, action]) => {
    const control = button(label, async () => { if (await action(element) !== false) await advance(element); }, classes);
    control.dataset.key = key;
    return control;
  })));
  return element;
}

const advance = (element) => showReview([...byId("queue").children].indexOf(element));

function reviewCard(item) {
  const { id, title, content } = item, isView = item.kind === "view", heading = make("h2", title);
  const rename = (element) => {
    const name = make("input", { name: "name", value: title, ariaLabel: "Its right name", required: true, maxLength: 200 });
    const save = async ({ name }) => {
      await (isView ? change("relabel", { id, name }) : change("edit", { id, title: name, content }));
      await advance(element);
    };
    name.addEventListener("keydown", (event) => event.key === "Escape" && advance(element));
    heading.replaceWith(form("bar", "Rename and verify", save, name));
    name.focus();
    name.select();
    return false;
  };
  return card([
    isView && picture(item.pixels && item.view, inWords(item.appearance)),
    make("div.grow.stack", heading, make("p.said", content), origin(item)),
  ], [
    ["v", "Verify", "primary", () => change("verify", { id })],
    ["r", "Rename", "", rename],
    ["x", "Reject", "danger", () => change("reject", { id })],
  ]);
}

function conflictCard(conflict) {
  const side = (label, fact) => make("div.stack", make("div.bar", make("h3.grow", label), statusTag(fact.status)), make("p.said", fact.content), origin(fact));
  return card([
    make("div.bar", make("h2", conflict.new.title), make("span.tag.bad", "conflict")),
    make("div.sides", side("Old", conflict.old), side("New", conflict.new)),
  ], ["old", "new", "both"].map((keep) => [keep[0], `Keep ${keep}`, "", () => change("resolve", { id: conflict.id, keep })]));
}

addEventListener("keydown", (event) => {
  if (byId("review").hidden || event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  const current = event.target.closest(".item"), key = event.key.toLowerCase();
  const step = { j: "nextElementSibling", arrowdown: "nextElementSibling", k: "previousElementSibling", arrowup: "previousElementSibling" }[key];
  const control = [...current?.querySelectorAll("[data-key]") ?? []].find((each) => each.dataset.key === key);
  if (step) (current ? current[step] : byId("queue").firstElementChild)?.focus();
  // A key that is held down must not verify what nobody has looked at.
  else if (control && stats.admin && !event.repeat) control.click();
  if (step || control) event.preventDefault();
});
