// What is on screen: the station's state, and what the person has done that the state does not hold yet.

const POINTING_KEPT_MS = 2000;
export const NO_STATE = { standing: [], waiting: [], waiting_count: 0 };

export const shown = {
  state: NO_STATE,
  record: null, // the current case, as station/record/case_record.py has it
  lost: "Connecting…", // why the state is not known
  wantedView: null, // null leaves it to what the case holds
  selection: new Map(), // of the gallery: objects by `keyOf`
  corrections: new Set(), // {keys, change, revision}, until the case is assessed at that revision
  redraw() {},
};
let pointing = null;

export const keyOf = ({ field, id }) => `${field}/${id}`;
export const isOpen = () => shown.record?.case.state === "open";
export const hasGallery = () => Boolean(shown.record?.groups.length || shown.record?.galleries.length);

/** "live", "field", "gallery", "compare" or "map". */
export function view() {
  const { wantedView, record, state } = shown;
  const lacking = { gallery: !hasGallery(), map: !record?.maps.length };
  if (wantedView && !lacking[wantedView]) return wantedView;
  if (record?.groups.length) return "gallery";
  return state.camera && !record?.fields.length ? "live" : "field";
}

/** Beside the map of a survey, the stage shows the camera's view. */
export const showsLive = () => view() === "live" || (view() === "map" && Boolean(shown.state.survey));

export function show(wantedView) {
  shown.wantedView = wantedView;
  shown.selection.clear();
  shown.redraw();
}

/** The field and the object that commands act on. */
export function chosen() {
  if (pointing) return { field: pointing.field, id: pointing.object };
  const { chosen: field = null, case: { query } = {} } = shown.record ?? {};
  return { field, id: query?.field === field ? query.object : null };
}

export const chosenField = () => shown.record?.fields.find(({ id }) => id === chosen().field);

/**
 * Ahead of the state, so that a key pressed straight after a click is for what was clicked.
 * What the station has `answered` lasts until the state agrees, and no longer than a moment.
 */
export function point(query, answered = false) {
  const own = (pointing = query?.field ? { ...query, answered } : null);
  if (own && answered) setTimeout(() => pointing === own && point(null), POINTING_KEPT_MS);
  catchUp();
  shown.redraw();
}

/** An object's record, with the corrections that are on their way. */
export function corrected(object) {
  const key = keyOf(object);
  for (const { keys, change } of shown.corrections) if (keys.has(key)) object = { ...object, ...change };
  return object;
}

export function adopt(state, lost = null) {
  const [before, record] = [shown.record, state.record ?? null];
  const newest = (each) => each.fields.at(-1)?.id ?? 0;
  if (record?.case.id !== before?.case.id) {
    shown.wantedView = pointing = null;
    shown.selection.clear();
    shown.corrections.clear();
  } else if (state.survey && !shown.state.survey) {
    shown.wantedView = "map";
  } else if (record && view() === "live" && shown.wantedView !== "map" && newest(record) > newest(before)) {
    // A capture that a person asked for shows its result.
    shown.wantedView = state.automatic || state.survey ? "live" : null;
  }
  Object.assign(shown, { state, record, lost });
  catchUp();
  shown.redraw();
}

export function catchUp() {
  const { record, corrections } = shown;
  const query = record?.case.query;
  if (pointing?.answered && query?.field === pointing.field && query.object === pointing.object)
    pointing = null;
  for (const each of corrections) if (record?.case.assessed >= each.revision) corrections.delete(each);
}
