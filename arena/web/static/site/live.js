// Keeps a page current by fetching it again, so that the server alone knows how to draw it.

import { pause } from "./api.js";

const RETRY_S = 3;

/** Lists a page's scripts. They change when the arena is upgraded, and when an error page gives way to the real one. */
const scriptsOf = (page) => [...page.querySelectorAll('script[src^="/static/"]')].map((script) => script.outerHTML).join();

/** Starts refreshing the page. `data-refresh-s` on <main> says how often, and each new copy may change or drop it. */
export function keepCurrent({ isPaused, prepare, onStale }) {
  const main = document.querySelector("main");

  let shownTag = null;

  async function refresh() {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(20_000) });
    if (!response.ok) throw new Error(response.statusText);
    // The browser sends the tag of its copy, so an unchanged page is neither sent again nor, here, parsed.
    const [tag, text] = [response.headers.get("ETag"), await response.text()];
    if (tag && tag === shownTag) return;
    const page = new DOMParser().parseFromString(text, "text/html");
    if (scriptsOf(page) !== scriptsOf(document)) return location.reload();
    // What another script has drawn stays as it is.
    for (const part of main.querySelectorAll("[data-scripted]")) page.getElementById(part.id)?.replaceWith(part.cloneNode(true));
    prepare(page);
    const isLast = !page.getElementById("main").dataset.refreshS;
    if (isLast) for (const list of main.querySelectorAll("[data-still-while-used]")) delete list.dataset.stillWhileUsed;
    shownTag = [...main.querySelectorAll("[data-still-while-used]")].some(isInUse) ? null : tag;
    const focused = document.activeElement;
    const address = focused.getAttribute("href");
    for (const id of ["banner", "main"]) patch(document.getElementById(id), page.getElementById(id));
    if (address && focused.getAttribute("href") !== address) {
      main.querySelector(`a[href="${CSS.escape(address)}"]`)?.focus({ preventScroll: true });
    }
    document.title = page.title;
  }

  async function loop() {
    let waitS = Number(main.dataset.refreshS);
    while (waitS) {
      await pause(1000 * waitS);
      if (document.hidden || isPaused()) continue;
      try {
        await refresh();
        onStale(false);
        waitS = Number(main.dataset.refreshS);
      } catch {
        onStale(true);
        waitS = RETRY_S;
      }
    }
  }

  loop();
}

/** Makes `old` like `fresh`. Changing only what differs keeps the focus, the selection, typed text and scrolled boxes. */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh);
  if (isInUse(old)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open") continue;
    if (value === null) old.removeAttribute(name);
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  for (const [place, child] of freshes.entries()) {
    if (olds[place]) patch(olds[place], child);
    else old.append(child);
  }
  for (const child of olds.slice(freshes.length)) child.remove();
}

/** Tells whether someone is choosing from a fast-moving list, which must then stand still. */
function isInUse(element) {
  const isPointedAt = () => matchMedia("(hover)").matches && element.matches(":hover");
  return element.matches("[data-still-while-used]") && (isPointedAt() || element.matches(":has(:focus-visible)"));
}
