// Small pictures. A gallery's are asked for a field at a time, the first on screen first.

import { persist, pictureAddress, post, read } from "../api.js";
import { make } from "../dom.js";

const FETCHES_AT_ONCE = 2; // leaves the browser connections for commands
const MOST_AT_ONCE = 200; // as in orders.py
const wanted = new Map(); // each <img> without a picture: {field, id, side}
let inSight = [];
let fetching = 0;

export function fetchedPicture(path, query, alt, signal) {
  const image = make("img", { alt, draggable: false });
  const attempt = () => read(path, query, signal);
  const onFailure = (error) => (image.title = error.message);
  persist(attempt, signal, onFailure).then((jpeg) => jpeg && (image.src = pictureAddress(jpeg)));
  return image;
}

export function cropPicture({ field, id }, side) {
  const image = make("img", { alt: "", draggable: false, loading: "lazy", decoding: "async" });
  wanted.set(image, { field, id, side });
  return image;
}

/** Call it when pictures have been added to the page, or others scrolled into sight. */
export function loadCrops() {
  for (const image of wanted.keys()) if (!image.isConnected) wanted.delete(image);
  inSight = [...wanted.keys()].filter((image) => {
    const { top, bottom } = image.parentNode.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  loadNext();
}

function loadNext() {
  while (fetching < FETCHES_AT_ONCE && wanted.size) {
    const [oldest] = wanted.keys();
    const { field, side } = wanted.get(inSight.find((image) => wanted.has(image)) ?? oldest);
    const batch = [...wanted].filter(([, each]) => each.field === field && each.side === side);
    load(field, side, batch.slice(0, MOST_AT_ONCE));
  }
}

/** A field that fails is tried again by itself, and holds up no other. */
async function load(field, side, batch) {
  const work = new AbortController();
  for (const [image] of batch) wanted.delete(image);
  let holding = true;
  const letGo = () => {
    if (holding) fetching--;
    holding = false;
    if (!batch.some(([image]) => image.isConnected)) work.abort();
    loadNext();
  };
  fetching++;
  const objects = batch.map(([, { id }]) => id);
  const crops = await persist(() => post("crops", { field, objects, side }), work.signal, letGo);
  for (const [image, { id }] of batch) if (crops?.[id]) image.src = pictureAddress(crops[id]);
  letGo();
}
