// Shows the view that the address names, and keeps it up to date.

import { Refusal, read, token } from "./api.js";
import { copy } from "./commands.js";
import { h, patch, printable } from "./dom.js";
import { clock, day, number, sentence } from "./format.js";
import { moveInGrid } from "./map.js";
import { allowOrders, ask, confirm, dismiss, pauseAll } from "./orders.js";
import { link, to } from "./parts.js";
import { banner, troubles } from "./troubles.js";
import * as fleet from "./views/fleet.js";
import * as incident from "./views/incident.js";
import * as incidents from "./views/incidents.js";
import * as job from "./views/job.js";
import * as jobs from "./views/jobs.js";
import * as node from "./views/node.js";
import * as overview from "./views/overview.js";
import * as policy from "./views/policy.js";
import * as report from "./views/report.js";
import * as unlock from "./views/unlock.js";

const refreshEvery = 3000;
const views = new Map(Object.entries({ "": overview, fleet, node, incidents, incident, jobs, job, report, policy }));
const tabs = [["", "Overview"], ["fleet", "Fleet", "node"], ["incidents", "Incidents", "incident"], ["jobs", "Jobs", "job"],
  ["report", "Report"], ["policy", "Policy"]];
const top = document.getElementById("top"), main = document.getElementById("view");

// shown is the last that the server said. It stays up while the server is away, marked as old.
let shown = {};
let turn = 0, timer, tries = 0;

// lastRead has the latest views by their address, for Back and for while the server is away.
const lastRead = new Map(), mostKept = 30;

// places has how far each entry of the browser's history was scrolled.
const places = new Map();
let entry;
history.scrollRestoration = "manual";

function route() {
  const [, name, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { hash: location.hash, name: views.has(name) ? name : "", query: Object.fromEntries(new URLSearchParams(search)) };
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn, at = route(), asked = read("status");
  const [status, data] = await Promise.allSettled([asked, views.get(at.name).load(at.query, asked)]);
  if (mine !== turn) return;
  main.ariaBusy = null;
  if ([401, 429].includes(status.reason?.status)) return lock(token.get() && status.reason.message);
  timer = setTimeout(() => document.hidden || refresh(), refreshEvery);
  if (data.value) remember(at.hash, data.value);
  const before = shown, known = lastRead.get(at.hash);
  if (status.reason && !known && before.data) shown = { ...before, away: status.reason }; // nothing is known of the view that was asked for
  else shown = { at, status: status.value ?? before.status, data: known, away: status.reason, failure: data.reason };
  draw();
  if (before.at?.hash !== shown.at.hash) arrive(before.at);
}

function remember(hash, data) {
  lastRead.delete(hash);
  lastRead.set(hash, data);
  if (lastRead.size > mostKept) lastRead.delete(lastRead.keys().next().value);
}

function lock(refusal) {
  clearTimeout(timer);
  turn++;
  token.forget();
  lastRead.clear();
  shown = {};
  document.title = "nodemend";
  fill(top, brand());
  fill(main, unlock.render(refusal, tries));
  document.getElementById("token").focus();
}

const fill = (element, ...content) => patch(element, [...h("div", content).childNodes]);

function draw() {
  const { at, status, data, away, failure } = shown, view = views.get(at.name);
  allowOrders(!away && status?.you);
  const needs = status ? overview.needingAPerson(status) : 0;
  const flag = away ? "away" : needs;
  document.title = printable(`${flag ? `(${flag}) ` : ""}${view.title(at.query) ?? ""} · nodemend`);
  fill(top, brand(), navigation(at.name, needs), status && standing(status, away));
  fill(main,
    h("div.banners", { "data-key": "banners" }, away ? awayBanner(away, status) : failure && failureBanner(failure), status && troubles(status)),
    h("div.content", { "data-key": `view ${at.name}`, class: (away || failure) && "old" }, status && data && view.render(data, status, at.query)));
}

const awayBanner = (error, status) => banner("attention", "nodemend does not answer",
  h("p", { role: "alert" }, status && `What you see is from ${clock(status.now)} UTC. `, "The page keeps trying.", error instanceof Refusal && ` (${error.message})`));

const failureBanner = (error) => banner("approval", error.status === 404 ? "Not found" : "This view cannot be read", h("p", sentence(error.message)));

const brand = () => link("", {}, h("img", { src: "assets/icon.svg", alt: "" }), "nodemend");

const navigation = (current, needs) => h("nav", { "aria-label": "Views" }, tabs.map(([name, label, child]) =>
  h("a", { href: to(name), "aria-current": (current === name || current === child) && "page" }, label,
    name === "" && needs > 0 && h("b.total", { title: "need a person" }, number(needs)))));

const standing = (status, away) => h("div.standing",
  h("span.mode", { class: status.mode }, status.mode === "observe" ? "Observe: changes nothing" : "Enforce"),
  h("span.revision", "Policy ", h("code", status.policy_revision)),
  h("span.updated", away ? "Last heard " : "", `${clock(status.now)} UTC`),
  status.you.name && h("span.you", status.you.name, status.you.role === "reader" && " (reader)"),
  !status.pause && pauseAll(),
  (token.get() || !status.you.role) && h("button", { type: "button", "data-do": token.get() ? "lock" : "signIn" }, token.get() ? "Lock" : "Sign in"));

// arrive starts a new view at its top, and after Back where it was left. A filter or a search keeps the focus.
function arrive(from) {
  if (!history.state) history.replaceState(Math.random(), "");
  entry = history.state;
  if (!from) return;
  const sameView = from.name === shown.at.name, box = main.querySelector(".search input");
  if (!sameView || !main.contains(document.activeElement)) main.focus({ preventScroll: true });
  if (sameView && box?.value && document.activeElement === main) {
    box.focus();
    box.select();
  }
  if (places.has(history.state) || from.query.all === shown.at.query.all) scrollTo(0, places.get(history.state) ?? 0);
}

const onClick = {
  copy, ask, dismiss,
  signIn: () => lock(),
  skip: () => main.focus(),
  lock() {
    token.forget();
    location.reload(); // which also drops all that was read
  },
};

const onSubmit = {
  unlock(form) {
    tries++;
    token.set(form.elements.token.value.trim(), form.elements.keep.checked);
    refresh();
  },
  search(form) {
    const { name, query } = route(), q = form.querySelector("input").value.trim();
    location.hash = to(name, { state: query.state ?? (name === "incidents" && q && "all"), q });
  },
  dates({ elements: { since, until } }) {
    const end = until.valueAsNumber + 86400e3;
    location.hash = to("report", { since: since.value, until: end < Date.parse(shown.status.now) && day(end) });
  },
  confirm: (form) => confirm(form, shown.status?.now).then(refresh),
};

addEventListener("click", (event) => {
  const button = event.target.closest("button[data-do]");
  onClick[button?.dataset.do]?.(button);
});
addEventListener("submit", (event) => {
  event.preventDefault();
  onSubmit[event.target.dataset.do](event.target);
});
addEventListener("keydown", moveInGrid);
addEventListener("hashchange", () => {
  places.set(entry, scrollY);
  main.ariaBusy = "true";
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
