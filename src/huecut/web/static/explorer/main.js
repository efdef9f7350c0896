// Starts the explorer. Each module below looks after one part of the page.

import { complain } from "../shared/notice.js";
import { getJson } from "../shared/request.js";
import { offerExports } from "./exports.js";
import { offerImages, showEmpty } from "./library.js";
import "./looks.js";
import "./planes.js";
import { change, savedRecipe } from "./session.js";
import { offerSettings } from "./settings.js";
import "./shortcuts.js";
import "./stage.js";
import "./table.js";
import "./tip.js";

try {
  const offer = await getJson("offer");
  offerImages(offer);
  offerSettings(offer);
  offerExports(offer);
  if (offer.images.length) change(savedRecipe() ?? {});
  else showEmpty(true);
} catch (error) {
  complain(error);
}
