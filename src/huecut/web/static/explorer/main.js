// Starts the explorer. Each module below looks after one part of the page.

import { complain } from "../shared/notice.js";
import { getJson } from "../shared/server.js";
// First, so that what is hidden is settled before the others look.
import "./screens.js";
import { offerExports } from "./exports.js";
import { offerImages } from "./images.js";
import "./looks.js";
import { offerOverview } from "./overview.js";
import "./planes.js";
import "./results.js";
import { restore } from "./saving.js";
import { offerSettings } from "./settings.js";
import "./shortcuts.js";
import "./stage.js";
import "./table.js";
import "./tip.js";

try {
  const offer = await getJson("offer");
  for (const take of [offerImages, offerSettings, offerExports, offerOverview]) take(offer);
  await restore(offer);
} catch (error) {
  complain(error);
}
