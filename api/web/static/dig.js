// Every page works without this. It opens saved pages in place, and keeps the queue and a timeline up to date.

const saved = document.getElementById("saved");
let opener = null;

async function fetchPage(address) {
  const response = await fetch(address);
  if (!response.ok || response.redirected) return null;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Citations

async function openPassage(link) {
  if (!saved.contains(link)) opener = link;
  const asked = opener;
  const passage = await fetchPage(`${location.pathname}/passage${link.search}`).catch(() => null);
  if (asked !== opener) return;
  if (!passage) return location.assign(link.href); // the whole page says what is wrong
  saved.replaceChildren(...passage.body.childNodes);
  showPassage(link.dataset.at);
  saved.focus({ preventScroll: true });
  document.getElementById("quoted")?.scrollIntoView({ block: "center" });
  opener?.scrollIntoView({ block: "nearest" });
}

function showPassage(name) {
  saved.hidden = !name;
  for (const link of document.querySelectorAll("a.cite")) link.classList.toggle("open", link.dataset.at === name);
}

function closePassage() {
  showPassage(null);
  opener?.focus({ preventScroll: true });
  opener = null;
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-at], #saved .close, [data-confirm]");
  if (!target) return;
  if (target.dataset.confirm) return confirm(target.dataset.confirm) || event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  target.dataset.at ? openPassage(target) : closePassage();
});

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return; // the key is for the Japanese input method
  if (event.key === "Escape" && saved) closePassage();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.querySelector(".primary")?.click();
});

// Live parts. The server writes them; an event only says when to ask again.

const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let stream = null;
let timer = null;
let dueAt = Infinity;

function refreshIn(seconds) {
  if (Date.now() + seconds * 1000 >= dueAt) return;
  clearTimeout(timer);
  dueAt = Date.now() + seconds * 1000;
  timer = setTimeout(refresh, seconds * 1000);
}

async function refresh() {
  dueAt = Infinity;
  const page = await fetchPage(location.href).catch(() => null);
  if (!page) return refreshIn(15);
  page.querySelectorAll("[data-live]").forEach(replace);
  watch();
}

function replace(fresh) {
  const old = document.getElementById(fresh.id);
  const isTypedIn = [...old.querySelectorAll("textarea")].some((box) => box.value || box === document.activeElement);
  if (served.get(fresh.id) === fresh.outerHTML) return;
  if (isTypedIn) return refreshIn(5);
  served.set(fresh.id, fresh.outerHTML);
  old.replaceWith(fresh);
}

// A hidden tab lets go of its stream, since a browser opens only six connections to a host.
function watch() {
  const { events } = document.querySelector("[data-events]")?.dataset ?? {};
  const { poll } = document.querySelector("[data-poll]")?.dataset ?? {};
  if (poll && !document.hidden) refreshIn(Number(poll));
  if (!events || document.hidden) {
    stream?.close();
    stream = null;
  } else if (!stream || stream.readyState === EventSource.CLOSED) {
    stream = new EventSource(`${events}?after=${document.getElementById("timeline").dataset.after}`);
    stream.onmessage = () => refreshIn(0.3);
    stream.onerror = () => refreshIn(5);
  }
}

if (served.size) {
  document.addEventListener("visibilitychange", () => (document.hidden ? watch() : refreshIn(0)));
  watch();
}
