// Chooses the tab by the address's fragment.

const TABS = { live: () => {}, review: showReview, memory: showMemory };
const SUMMARY_MS = 10000;

async function route() {
  const tab = Object.keys(TABS).find((name) => `#${name}` === location.hash) ?? "live";
  for (const name in TABS) byId(name).hidden = name !== tab;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}`;
  scrollTo(0, 0);
  await showSummary();
  await TABS[tab]();
}

addEventListener("hashchange", route);
setInterval(() => document.hidden || showSummary(), SUMMARY_MS);
route();
poll();
