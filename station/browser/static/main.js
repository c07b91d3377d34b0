// Follows the station's state and keeps the page in step with it.

import { ask, distrust, Lost, pause } from "./api.js";
import { followInDialog } from "./dialogs/dialog.js";
import { $, capital, tell } from "./dom.js";
import { drawFrame } from "./frame.js";
import { drawMap } from "./map/map.js";
import { drawPanel } from "./panel/panel.js";
import { drawPicture } from "./picture/picture.js";
import { drawToolbar } from "./picture/toolbar.js";
import { drawClasses } from "./review/classes.js";
import { drawComparison } from "./review/compare.js";
import { drawGallery } from "./review/gallery.js";
import { drawSimilar } from "./review/similar.js";
import { adopt, NO_STATE, shown, view } from "./shown.js";

const RETRY_MS = 1000;

shown.redraw = () => {
  $("main").dataset.view = view();
  drawFrame();
  drawGallery();
  drawSimilar();
  drawPicture();
  drawComparison();
  drawMap();
  drawToolbar();
  drawClasses();
  drawPanel();
  followInDialog();
};

/** The server answers when the state changes. */
async function follow(signal) {
  for (let since = null; !signal.aborted;) {
    let next;
    try {
      const response = await ask("state", { since }, { signal });
      if (response.status === 204) continue;
      since = response.headers.get("etag");
      next = await response.json();
    } catch (error) {
      if (signal.aborted) return;
      since = null;
      adopt(NO_STATE, error instanceof Lost ? error.message : capital(error.message)); // it may no longer be true
      await pause(RETRY_MS);
      continue;
    }
    if (!shown.lost && next.said && next.said[0] !== shown.state.said?.[0]) tell(next.said[1]);
    adopt(next);
  }
}

let following = null;

/** A hidden page holds no connection. */
function followWhileVisible() {
  following?.abort();
  following = new AbortController();
  if (document.hidden) distrust();
  else follow(following.signal);
  shown.redraw();
}

document.onvisibilitychange = followWhileVisible;
followWhileVisible();
