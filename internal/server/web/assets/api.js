// Talks to the server. The token stays in this tab, or on this device if its owner asks, and travels only in a header.

const tokenKey = "nodemend-token";

export const token = {
  get: () => sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey),
  set: (value, keep) => (keep ? localStorage : sessionStorage).setItem(tokenKey, value),
  forget: () => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(tokenKey)),
};

// Refusal is an answer other than 200.
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const patience = 25_000;

export const read = (path, query = {}) => request(`page/${path}?${new URLSearchParams(query)}`);

export const order = (verb, body) => request(verb, { method: "POST", body: JSON.stringify(body) });

async function request(path, options) {
  const headers = new Headers();
  try {
    if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  } catch {
    throw new Refusal(401, "no header can hold that token");
  }
  const response = await fetch(`api/v1/${path}`, { ...options, headers, signal: AbortSignal.timeout(patience) });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.error ?? `the server answered ${response.status}`);
}

const kept = new Map();

// readRarely is for what costs the server more. It asks again when the version changes, or after a minute.
export async function readRarely(path, query, version) {
  const key = JSON.stringify([path, query, version]);
  const kind = path.split("/")[0];
  if (kept.get(kind)?.key !== key || performance.now() - kept.get(kind).at > 60_000) {
    kept.set(kind, { key, at: performance.now(), answer: await read(path, query) });
  }
  return kept.get(kind).answer;
}

let known = { layout: "", racks: [] };

// readFleet gives each rack its nodes' states. The names only travel when they have changed.
export async function readFleet() {
  const had = known;
  const { layout, racks = [], states } = await read("fleet", { layout: had.layout });
  known = layout === had.layout ? had : { layout, racks };
  let end = 0;
  const withStates = (rack) => {
    const start = end;
    end += rack.nodes.length;
    return { ...rack, states: states.slice(start, end) };
  };
  return { states, racks: known.racks.map(withStates) };
}
