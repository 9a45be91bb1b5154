"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Tabs share one cookie, so when one signs in or out, what the others show is no longer theirs.
const otherTabs = new BroadcastChannel("session");

function reloadEveryTab() {
  otherTabs.postMessage("changed");
  location.reload();
}

async function signIn(secret) {
  const request = () => fetch("session", { method: "POST", headers: { Authorization: `Bearer ${secret.trim()}` } });
  const status = await request().then((response) => response.status, () => 0);
  if (status === 204) return reloadEveryTab();
  const causes = { 401: "That token is unknown or revoked.", 403: "That token lacks the scope read." };
  notify(causes[status] ?? "The token could not be checked. Is the server running?");
}

async function signOut() {
  const status = await fetch("session", { method: "DELETE" }).then((response) => response.status, () => 0);
  if (status === 204 || status === 401) return reloadEveryTab();
  notify("The server does not answer, so you are still signed in.");
}

function notify(message) {
  byId("notice").textContent = message;
}

// The secret of a link is in its fragment, which no server sees. It leaves the address bar at once.
function followLink() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("token");
  if (secret === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn(secret);
}

function moveAmongRows(by) {
  const rows = all("[data-row]").filter((row) => row.checkVisibility());
  const next = rows[Math.max(rows.indexOf(document.activeElement) + by, 0)];
  next?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea")) return;
  const page = all("nav [data-key]").find((link) => link.dataset.key === event.key);
  const search = document.querySelector("input[type=search]");
  if (page) page.click();
  else if (event.key === "/" && search) search.focus();
  else if (event.key === "j" || event.key === "k") moveAmongRows(event.key === "j" ? 1 : -1);
  else return;
  event.preventDefault();
}

// What a button with the class `unfold` stands for follows it, hidden.
function unfold(event) {
  const button = event.target.closest("button.unfold");
  if (!button) return;
  button.nextElementSibling.hidden = false;
  button.remove();
}

followLink();
otherTabs.addEventListener("message", () => location.reload());
addEventListener("hashchange", followLink);
addEventListener("keydown", onKey);
addEventListener("click", unfold);
byId("sign-in")?.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(byId("secret").value);
});
byId("sign-out")?.addEventListener("click", signOut);
