"use strict";
// Text from agents and repositories reaches the page only through textContent.

const unpacked = new WeakMap();

function unpackDetails(main) {
  if (!unpacked.has(main)) {
    const bytes = Uint8Array.from(atob(main.dataset.details), (char) => char.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(main, new Response(stream).json());
  }
  return unpacked.get(main);
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function block(text, isDiff, named) {
  const pre = element("pre", isDiff ? "" : text);
  pre.tabIndex = 0;
  let inHunk = false;
  for (const line of isDiff ? text.trimEnd().split("\n") : []) {
    const startsFile = line.startsWith("diff --git ");
    inHunk = !startsFile && (inHunk || line.startsWith("@@"));
    const kind = inHunk ? { "+": "added", "-": "removed", "@": "place" }[line[0]] : "place";
    const noise = !inHunk && (/^(index|---|\+\+\+) /.test(line) || (startsFile && named));
    if (!noise) pre.append(element("span", line, kind));
  }
  return pre;
}

async function fill(details) {
  if (!details.open || !details.hasAttribute("data-lazy")) return;
  details.removeAttribute("data-lazy");
  const items = (await unpackDetails(details.closest("main")))[details.id];
  items.forEach(([label, text, isDiff], number) => {
    if (!label) return details.append(block(text, isDiff, true));
    const inner = element("details", "");
    inner.id = `${details.id}/${number}`;
    inner.open = wasOpen.has(inner.id);
    inner.append(element("summary", label), block(text, isDiff, false));
    details.append(inner);
  });
}

let wasOpen = new Set();

// A live page swaps in the newer one, keeping what is open and where the focus is.
async function follow() {
  const main = document.querySelector("main");
  if ((await (await fetch("version")).text()) !== main.dataset.version) {
    const page = new DOMParser().parseFromString(await (await fetch(".")).text(), "text/html");
    const focused = document.activeElement.closest("details")?.id;
    wasOpen = new Set([...main.querySelectorAll("details[open]")].map((details) => details.id));
    const newer = document.adoptNode(page.querySelector("main"));
    const rows = [...newer.querySelectorAll("details")];
    for (const details of rows) {
      if (document.getElementById(details.id)) details.open = wasOpen.has(details.id);
    }
    await Promise.all(rows.map(fill));
    main.replaceWith(newer);
    document.title = page.title;
    document.getElementById(focused)?.querySelector("summary").focus({ preventScroll: true });
  }
  setTimeout(keepFollowing, 1000);
}

function keepFollowing() {
  follow().catch(() => (document.title = `(no longer live) ${document.title}`));
}

document.addEventListener("toggle", (event) => fill(event.target), true);
document.querySelectorAll("details[open]").forEach(fill);
if (document.querySelector("main").dataset.version) keepFollowing();
