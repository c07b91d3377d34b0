// The way to the viewer process. Once that is lost, nothing is sent until it has proved who it is: see address.py.

const LONGEST_RETRY_MS = 8000;
let token = new URL(import.meta.url).pathname.split("/")[1];
let trusted = true;
let finding = null;

export class Refusal extends Error {}

export class Lost extends Error {
  constructor(unsent, text = "The station is not answering. This page carries on when it is back.") {
    super(text);
    this.unsent = unsent;
  }
}

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** For when the page has not been watching, and so would not know if the port had changed hands. */
export function distrust() {
  trusted = false;
}

export async function ask(path, query = {}, options = {}) {
  if (!trusted) await (finding ??= findStation().finally(() => (finding = null)));
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  const response = await fetch(`/${token}/${path}?${search}`, options).catch(() =>
    options.signal?.throwIfAborted(),
  );
  if (response?.ok) return response;
  if (!response || response.status === 403) {
    distrust();
    throw new Lost(false);
  }
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refusal(isJson ? (await response.json()).error : await response.text());
}

export const read = async (path, query, signal) => (await ask(path, query, { signal })).json();

export const post = async (path, body, signal) =>
  (await ask(path, {}, { method: "POST", body: JSON.stringify(body), signal })).json();

/** Tries until it succeeds, ever more slowly, or resolves to null once `signal` is aborted. */
export async function persist(attempt, signal, onFailure = () => {}) {
  for (let wait = 500; !signal.aborted; wait = Math.min(2 * wait, LONGEST_RETRY_MS)) {
    try {
      const result = await attempt();
      return signal.aborted ? null : result;
    } catch (error) {
      if (!signal.aborted) onFailure(error);
      await pause(wait);
    }
  }
  return null;
}

export const bitmapOf = (bytes) => createImageBitmap(new Blob([bytes]));
export const pictureAddress = (base64, kind = "jpeg") => `data:image/${kind};base64,${base64}`;

const hex = (bytes) => [...new Uint8Array(bytes)].map((byte) => byte.toString(16).padStart(2, "0")).join("");

async function signed(run, purpose) {
  const bytes = (text) => new TextEncoder().encode(text);
  const kind = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes(table.key), kind, false, ["sign"]);
  return hex(await crypto.subtle.sign("HMAC", key, bytes(`${location.port || 80} ${run} ${purpose}`)));
}

async function findStation() {
  const challenge = hex(crypto.getRandomValues(new Uint8Array(16)));
  const options = { headers: { "station-challenge": challenge }, signal: AbortSignal.timeout(30_000) };
  const { headers } = await fetch("/", options).catch(() => Promise.reject(new Lost(true)));
  const run = headers.get("station-run");
  if (headers.get("station-proof") !== (await signed(run, `proof ${challenge}`)))
    throw new Lost(true, "This address is no longer the station’s. “station view” prints the new one.");
  const earlier = token;
  [token, trusted] = [await signed(run, "token"), true];
  if (token === earlier) return;
  history.replaceState(null, "", `/?token=${token}`);
  const next = await read("table");
  if (next.build !== table.build) location.reload();
  Object.assign(table, next);
}

/** The command table and the settings. Its key stays in memory: whoever next has the port could read storage. */
export const table = await read("table");
