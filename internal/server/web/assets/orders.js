// Orders from the page. Each is confirmed first, in words that say what will happen.

import { order } from "./api.js";
import { h } from "./dom.js";
import { sentence, shorten } from "./format.js";
import { expand } from "./hostlist.js";
import { targetOf } from "./parts.js";

const dialog = document.getElementById("confirm");

let allowed = false;

// allowOrders decides whether the views get buttons. The server checks each order all the same.
export const allowOrders = (you) => (allowed = you?.role === "operator");

// The button carries the whole order, so what is sent is what was shown, however the page changes meanwhile.
// The server refuses one whose `shown` is out of date. A pause has none, since holding back is always safe.
const button = (label, verb, body, says) =>
  allowed && h("button.order", { type: "button", class: verb, "data-do": "ask", "data-order": JSON.stringify({ label, verb, body, says }) }, label);

const row = (...buttons) => buttons.some(Boolean) && h("div.orders", buttons);

const effects = {
  drain: "takes no new jobs from now on. Its running jobs go on",
  reboot: "is rebooted once it has no jobs, and returns if its checks pass",
  replace: "is reported for replacement, and stays out until the hardware is back",
  deallocate: "has its VM stopped and taken off its host. Its local disks are wiped",
  requeue: "has its running jobs stopped and put back in the queue, but for those that forbid it. They lose their unsaved work",
  borrow: "borrows healthy nodes for its test. They take no new jobs until it ends",
};

function approve(incident, action) {
  const pastLimit = incident.state !== "approval" && incident.limit;
  return button(pastLimit ? `Go past the limit: ${action}` : `Approve ${action}`, "approve", { nodes: [incident.id], action, shown: incident.stamp }, [
    `${sentence(targetOf(incident))} ${effects[action] ?? `has ${action} run on it`}.`,
    `Why it waits: ${incident.reason}.`, "This approves that one action, once.",
  ]);
}

export function incidentOrders(incident) {
  if (incident.state === "closed") return null;
  const { id, node, state, action } = incident, target = targetOf(incident), body = { nodes: [id], shown: incident.stamp };
  return row(
    action && (state === "approval" || incident.limit) && approve(incident, action),
    action !== "requeue" && incident.next?.includes(" --action requeue") && approve(incident, "requeue"),
    state === "attention" && button("Retry", "retry", body, [
      `The checks of ${target} run again. If they pass it returns to service, and if not its repair goes on.`,
      "If somebody else has drained it, nodemend takes that drain over.",
    ]),
    (node || incident.scope === "rack") && button("Pause", "pause", node ? { nodes: [node] } : { rack: incident.rack },
      [`No new action or load test starts on ${target}. A reboot that is under way is seen through, and checks go on.`]),
    button("Cancel", "cancel", body, [
      `The incident ends, and nodemend does nothing more about ${incident.issue} on ${target}.`,
      incident.drained ? "It stays drained until somebody returns it." : "It is not drained, and goes on taking jobs.",
    ]));
}

export const pauseAll = () =>
  button("Pause", "pause", {}, ["No new action or load test starts anywhere in the cluster, not even the drain of a faulty node. Checks go on."]);

export const endPause = ({ nodes, playbooks, since }) => button("End the pause", "unpause", { nodes: nodes && expand(nodes), playbooks, shown: since },
  [`The actions that this pause holds back ${nodes ? `on ${shorten(nodes, 200)} ` : ""}go ahead, within the limits.`]);

export function campaignOrders({ id, state, stamp }) {
  const body = { nodes: [id], shown: stamp };
  return ["running", "paused", "stopped"].includes(state) && row(
    state === "stopped" && button("Retry", "retry", body, [`${id} gives its failed and skipped nodes another turn. One goes first, alone.`]),
    state === "running"
      ? button("Pause", "pause", { nodes: [id] }, [`${id} starts on no more nodes. Those whose work has begun finish it.`])
      : button("Go on", "unpause", body, [`${id} goes on with the nodes that wait, and leaves out those that have failed.`]),
    button("Cancel", "cancel", body, [`${id} ends. Nodes whose work has begun finish it, and those that are only drained return to service.`]));
}

const pauseLengths = [[1, "For an hour"], [4, "For 4 hours"], [24, "For a day"], ["", "Until somebody ends it"]];

const close = (label) => h("button", { type: "button", "data-do": "dismiss" }, label);

export function ask(pressed) {
  const { label, verb, says } = JSON.parse(pressed.dataset.order), pausing = verb === "pause";
  dialog.replaceChildren(h("form", { "data-do": "confirm", "data-order": pressed.dataset.order },
    h("h2", { id: "question", tabindex: -1, autofocus: true }, `${label}?`), says.map((words) => h("p", words)),
    h("label", pausing ? "Reason" : "Reason (optional)", h("input", { name: "reason", maxlength: 300, required: pausing })),
    pausing && h("select", { name: "hours", "aria-label": "How long" }, pauseLengths.map(([value, words]) => h("option", { value }, words))),
    h("div.orders", close("Back"), h("button.order.approve", `Yes, ${verb}`))));
  dialog.showModal();
}

export function dismiss() {
  dialog.close();
  document.getElementById("token")?.focus(); // the page may have locked meanwhile
}

// confirm sends the order, and shows the answer. now is the server's time, since a phone's may be wrong.
export async function confirm(form, now) {
  const { verb, body } = JSON.parse(form.dataset.order), { reason, hours } = Object.fromEntries(new FormData(form));
  const until = hours ? new Date(Date.parse(now) + hours * 3600e3) : undefined;
  form.querySelector(".order").disabled = true;
  const { done = [], refused = [], unknown } = await order(verb, { ...body, reason, until }).catch((error) =>
    ({ refused: [error.message], unknown: !(error.status < 500) }));
  const title = unknown ? "No answer: it may or may not have been done" : refused.length > 0 ? "Refused" : "Done";
  dialog.replaceChildren(h("div", { role: "alert" }, h("h2", { id: "question" }, title),
    [...refused, ...done].slice(0, 20).map((words) => h("p", words)), h("div.orders", close("Close"))));
  dialog.querySelector("button").focus();
}
