// The way to the viewer process. The token is part of this module's own address.

const ROOT = new URL("..", import.meta.url);

export class Refusal extends Error {
  constructor(text, status) {
    super(text);
    this.status = status;
  }
}

export function address(path, query = {}) {
  const url = new URL(path, ROOT);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  return url;
}

export async function ask(path, query, options) {
  const response = await fetch(address(path, query), options);
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refusal(isJson ? (await response.json()).error : await response.text(), response.status);
}

/** A JSON head with the bytes after it as `tail`, or null if there is nothing new. */
export async function parcel(path, query) {
  const response = await ask(path, query);
  if (response.status === 204) return null;
  const bytes = await response.arrayBuffer();
  const end = 4 + new DataView(bytes).getUint32(0, true);
  return { ...JSON.parse(new TextDecoder().decode(bytes.slice(4, end))), tail: bytes.slice(end) };
}

export const bitmapOf = (bytes) => createImageBitmap(new Blob([bytes]));

export const table = await (await ask("table")).json();
