// Keeps a page current. Only what has changed is touched, so the reader's place, focus, selection and
// half-typed text all outlast a refresh, and nothing but the "Pause refresh" box holds one back.
const PATIENCE_MS = 15000;
const pause = document.getElementById("pause");
const stale = document.getElementById("stale");
let asked = 0;
let shown = 0;

function isInUse(node) {
  return node.contains(document.activeElement) || getSelection().containsNode(node, true);
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element)) {
    old.data = fresh.data;
    return;
  }
  if (old.open) fresh.open = true; // the reader has unfolded it
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patchChildren(old, fresh);
}

// Children are paired by tag and id, in order. Give an id to whatever can come, go or move.
function patchChildren(old, fresh) {
  const kind = (node) => `${node.nodeName} ${node.id}`;
  const spare = {};
  for (const child of old.childNodes) (spare[kind(child)] ??= []).push(child);
  const wanted = [...fresh.childNodes].map((child) => {
    const twin = spare[kind(child)]?.shift();
    if (twin) patch(twin, child);
    return twin ?? child;
  });
  for (const child of Object.values(spare).flat()) child.remove();
  wanted.forEach((child, place) => {
    // To move an element is to reset it, so what is in its way moves instead, unless that is in use.
    const stays = () => child instanceof Element && child.parentNode === old && !isInUse(old.childNodes[place]);
    while (old.childNodes[place] !== child && stays()) old.childNodes[place].remove();
    if (old.childNodes[place] !== child) old.insertBefore(child, old.childNodes[place] ?? null);
  });
}

// A browser keeps the reader's place by following one element, and so follows a row that has moved to the top.
// This follows the majority of what is in view instead.
function keepingPlace(change) {
  const topOf = (node) => node.getBoundingClientRect().top;
  const scrollers = [...document.querySelectorAll(".scroll"), document.documentElement].filter((each) => each.scrollTop);
  const places = scrollers.map((scroller) => {
    const frame = () => (scroller === document.documentElement ? 0 : topOf(scroller));
    const marks = [...scroller.querySelectorAll("main [id], main figure")].filter((node) => {
      const { top, height } = node.getBoundingClientRect();
      return height && top >= Math.max(0, frame()) && top < innerHeight;
    });
    return { scroller, frame, marks: marks.map((node) => [node, topOf(node) - frame()]) };
  });
  change();
  for (const { scroller, frame, marks } of places) {
    const shifts = marks.filter(([node]) => node.isConnected).map(([node, top]) => topOf(node) - frame() - top);
    scroller.scrollTop += shifts.sort((one, other) => one - other)[shifts.length >> 1] ?? 0;
  }
}

export async function refresh() {
  if (pause?.checked || document.hidden) return;
  const turn = ++asked;
  try {
    // Spelled out, because fetch refuses an address that was opened with a password in it.
    const address = location.origin + location.pathname + location.search;
    const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn < shown) return;
    shown = turn;
    keepingPlace(() => patch(document.querySelector("main"), page.querySelector("main")));
    stale.hidden = true;
  } catch {
    if (turn > shown) stale.hidden = false;
  }
}

if (pause) pause.parentElement.hidden = false;
pause?.addEventListener("change", refresh);
setInterval(refresh, document.body.dataset.refresh * 1000);
document.addEventListener("visibilitychange", refresh);
// Back shows the page as it was left.
addEventListener("pageshow", (event) => event.persisted && refresh());
