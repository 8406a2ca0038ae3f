// Keeps the page current in place, so that scrolling, typing and opened sections survive.
const REFRESH_MS = 5000;
const TIMEOUT_MS = 10000;
const lost = document.getElementById("lost");
let updated = Date.now();
let asking = false;

function morph(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) shown.setAttribute(name, fresh.getAttribute(name));
    else shown.removeAttribute(name);
  }
  let at = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    let same = at;
    while (child.id && same && same.id !== child.id) same = same.nextSibling;
    if (same?.nodeName !== child.nodeName || same.id !== child.id) {
      shown.insertBefore(child, at);
      continue;
    }
    while (same !== at) at = removed(at);
    at = same.nextSibling;
    morph(same, child);
  }
  while (at) at = removed(at);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// Rows change places, so the link that had the focus may lead elsewhere now. The focus follows its address.
function keepingFocus(change) {
  const focused = document.activeElement;
  const address = focused?.getAttribute("href");
  const part = focused?.closest("main [id]");
  change();
  if (!address || (focused.isConnected && focused.getAttribute("href") === address)) return;
  focused.blur();
  const links = [...(part?.querySelectorAll("a") ?? [])];
  links.find((link) => link.getAttribute("href") === address)?.focus({ preventScroll: true });
}

async function refresh() {
  if (asking || document.hidden) return;
  asking = true;
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const main = fresh.getElementById("status-page");
    if (!main) throw new Error("a proxy or a login page answered");
    if (fresh.querySelector(".version").textContent !== document.querySelector(".version").textContent) location.reload();
    keepingFocus(() => morph(document.getElementById("status-page"), main));
    document.title = fresh.title;
    updated = Date.now();
    lost.hidden = true;
  } catch {
    lost.textContent = `The exporter does not answer. What you see is from ${new Date(updated).toLocaleTimeString()}. Still trying.`;
    lost.hidden = false;
    document.title = "No answer · kube-headroom";
  }
  asking = false;
  showAge();
}

function showAge() {
  const seconds = Math.round((Date.now() - updated) / 1000);
  const age = seconds < 120 ? `${seconds}s` : `${Math.floor(seconds / 60)}m`;
  document.getElementById("age").textContent = `Updated ${age} ago`;
}

setInterval(refresh, REFRESH_MS);
setInterval(showAge, 1000);
document.addEventListener("visibilitychange", refresh);
// After Back, a browser would show what was typed last instead of what this list is filtered by.
window.addEventListener("pageshow", (event) => event.persisted && document.forms[0]?.reset());
showAge();
