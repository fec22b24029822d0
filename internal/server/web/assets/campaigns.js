// The progress of planned work, for the overview.

import { command, copyable } from "./commands.js";
import { h } from "./dom.js";
import { between, count, number, sentence, shorten } from "./format.js";
import { campaignOrders } from "./orders.js";
import { ago, bar, card } from "./parts.js";
import { badge, stateByName } from "./states.js";

const day = 24 * 60 * 60 * 1000;

const looks = { running: "working", paused: "waiting", stopped: "attention", cancelled: "closed", finished: "closed" };

export const stoppedCampaigns = ({ campaigns = [] }) => campaigns.filter((one) => one.state === "stopped");

export function campaignCommands({ id, state }) {
  if (state === "paused") return h("div.next", copyable(command`unpause ${id}`, "to go on"));
  return state === "stopped" && h("div.next",
    copyable(command`retry ${id}`, "to try the failed nodes again"),
    copyable(command`unpause ${id}`, "to go on without them"),
    copyable(command`cancel ${id}`, "to end it"));
}

function item(one, now) {
  const at = (stage) => one.groups.filter((group) => group.stage === stage).reduce((sum, group) => sum + group.count, 0);
  const done = at("done"), unneeded = at("unneeded");
  const left = one.ends_at && Date.parse(one.ends_at) > Date.parse(now) ? `, and ${one.at_least ? "at least" : "about"} ${between(now, one.ends_at)} left` : "";
  return h("li.item", { "data-key": one.id },
    h("div.head", h("h3", one.id), h("span", one.playbook), badge(stateByName[looks[one.state]], sentence(one.state)), ago(one.opened_at, now)),
    h("p", `${number(done)} of ${count(one.nodes, "node")} done${unneeded > 0 ? `, ${number(unneeded)} unneeded` : ""}${left}.`), bar((done + unneeded) / one.nodes),
    one.groups.filter((group) => group.stage !== "waiting").map((group) =>
      h("p.quiet", `${sentence(group.stage)}: ${shorten(group.nodes, 120)}${group.why ? ` (${group.why})` : ""}`)),
    one.now && h("p.quiet", one.now),
    one.state !== "stopped" && [campaignOrders(one), campaignCommands(one)]);
}

export function campaignsCard({ campaigns = [], now }) {
  const recent = campaigns.filter((one) => !one.ended_at || Date.parse(now) - Date.parse(one.ended_at) < day);
  return recent.length > 0 && card("Campaigns", null, h("ul.items", recent.reverse().map((one) => item(one, now))));
}
