// The map of the fleet. A rack is one drawing with a path for each state, so 10,000 nodes stay light.

import { h } from "./dom.js";
import { count, number } from "./format.js";
import { chip, to } from "./parts.js";
import { glyph, stateByMark, states, tally } from "./states.js";

const largestTile = 72;
const pitch = 11;

// tilesOf cuts up a large rack, and the nodes whose rack is not known.
export function tilesOf(fleet) {
  return fleet.racks.flatMap((rack) => {
    const size = rack.name && rack.nodes.length <= largestTile ? largestTile : 48;
    return Array.from({ length: Math.ceil(rack.nodes.length / size) }, (_, part) => {
      const cut = (all) => all.slice(part * size, (part + 1) * size);
      const nodes = cut(rack.nodes), marks = cut(rack.states), whole = nodes.length === rack.nodes.length;
      const name = rack.name ? rack.name + (whole ? "" : ` (${part + 1})`) : whole ? "No rack" : `${nodes[0]}+`;
      return { name, rack: rack.name, first: nodes[0], nodes, marks, worst: present(marks)[0] };
    });
  });
}

const shareOf = (tile, counts) => [...tile.marks].filter((mark) => counts(stateByMark[mark])).length / tile.marks.length;

const isOut = (state) => !state.calm && !["observed", "undrained"].includes(state.name);

// worstFirst keeps the tiles with trouble, by the share of their nodes that is out, and then by their worst state.
export const worstFirst = (tiles) => tiles.filter((tile) => !tile.worst.calm)
  .map((tile) => ({ tile, out: shareOf(tile, isOut) }))
  .sort((a, b) => b.out - a.out || states.indexOf(a.tile.worst) - states.indexOf(b.tile.worst)).map(({ tile }) => tile);

const present = (marks) => states.filter((state) => marks.includes(state.mark));

export const describe = (marks) => present(marks).map((state) => `${tally(marks, state)} ${state.label.toLowerCase()}`).join(", ");

function drawing(tile, columns) {
  const rows = Math.ceil(tile.nodes.length / columns);
  const shapes = (state) => [...tile.marks].map((mark, i) =>
    mark === state.mark ? `M${(i % columns) * pitch} ${Math.floor(i / columns) * pitch}${state.shape}` : "").join("");
  return h("svg", { viewBox: `0 0 ${columns * pitch - 1} ${rows * pitch - 1}`, "aria-hidden": "true" },
    present(tile.marks).map((state) => h(`path.${state.name}`, { d: shapes(state) })));
}

// A grid is one stop for Tab. The arrow keys move within it.
const grid = (kind, label, items) => h("div", { class: kind, role: "group", tabindex: 0, "data-grid": true, "aria-label": `${label}; use the arrow keys` }, items);

export function rackMap(tiles, size) {
  const wide = tiles.some((tile) => tile.nodes.length > 24);
  return grid(`racks ${size}${wide ? " wide" : ""}`, "Racks", tiles.map((tile) => {
    const words = `${tile.name}: ${describe(tile.marks)}`;
    return h("a.tile", { href: to("fleet", { at: tile.first }), class: !tile.worst.calm && `troubled ${tile.worst.name}`, tabindex: -1, title: words, "aria-label": words, "data-key": tile.first },
      h("span", h("bdi", tile.name)), drawing(tile, wide ? 12 : 6));
  }));
}

// Nodes that are gathered from several racks come with their racks.
export function nodeMap(tile) {
  return grid("nodes", count(tile.nodes.length, "node"), tile.nodes.map((name, i) => {
    const state = stateByMark[tile.marks[i]];
    return h("a.cell", { href: to("node", { name }), class: !state.calm && `troubled ${state.name}`, tabindex: -1, title: `${name}: ${state.label}`, "data-key": name },
      glyph(state), h("b", name), h("span", state.label, tile.racks?.[i] && `, ${tile.racks[i]}`));
  }));
}

// legend counts each state, and leads to the racks that have it.
export const legend = (marks, chosen) => h("nav.chips", { "aria-label": "Nodes by state" }, present(marks).map((state) =>
  chip(to("fleet", { state: state.name === chosen ? "" : state.name }), state.name === chosen, glyph(state), h("b", number(tally(marks, state))), state.label)));

export function moveInGrid(event) {
  const within = event.target.closest?.("[data-grid]");
  if (!within || event.altKey || event.ctrlKey || event.metaKey) return;
  const items = [...within.children], at = items.indexOf(event.target);
  const columns = items.filter((item) => item.offsetTop === items[0].offsetTop).length;
  const step = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: columns, ArrowUp: -columns, Home: -at, End: items.length - 1 - at }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  items[at < 0 && event.key !== "End" ? 0 : at + step]?.focus();
}
