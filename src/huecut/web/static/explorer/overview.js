// Every image at a glance, under one set of classes, with those that need a look first.

import { byId, element } from "../shared/dom.js";
import { complain } from "../shared/notice.js";
import { call, send } from "../shared/server.js";
import { hex, percent, vivid } from "./colors.js";
import { driftFigure, hasDrifted, remedy } from "./drift.js";
import { refit } from "./edits.js";
import { change, wanted } from "./history.js";
import { ALL_IMAGES, requestFor } from "./requests.js";
import { isOverview, showOverview } from "./screens.js";
import { imageWith, on, same, setImages, state, working } from "./state.js";

const REORDER_MS = 300;
const [list, order] = ["cards", "order"].map(byId);
let basis = null; // the classes, and the images, that the cards are of
let cards = [];
let mostFitted;
let isMeasuring = false;
let timer;

export const offerOverview = ({ most_fitted }) => (mostFitted = most_fitted);

/** Shares compare only under classes that all images have in common. */
function sharedChoices() {
  const { mode, colors, teaching, strokes } = wanted();
  const painted = teaching.classes.filter(({ id }) => strokes.some((stroke) => stroke.class_id === id));
  if (mode === "teach" && (teaching.base || painted.length > 1)) return { mode };
  return { mode: "classes", colors: { ...colors, fitted_on: colors.fitted_on ?? ALL_IMAGES } };
}

function newCard(image) {
  const node = byId("card").content.firstElementChild.cloneNode(true);
  const [open, remove] = node.children;
  open.querySelector("b").textContent = open.title = image.name;
  open.addEventListener("click", () => {
    change({ image: image.id, n_regions: null, objects: null, ...sharedChoices() });
    showOverview(false);
  });
  Object.assign(remove, { hidden: !image.is_upload, ariaLabel: `Remove ${image.name}` });
  remove.addEventListener("click", async () => {
    if (!confirm(`Remove huecut's copy of ${image.name}? This cannot be undone.`)) return;
    const reply = await call(`images/${image.id}`, { method: "DELETE" }).catch(complain);
    if (reply) setImages((await reply.json()).images);
  });
  return { image, node };
}

function fill({ image, node, figures, problem }) {
  const [picture, bar, text, badge] = ["img", ".shares", "small", ".badge"].map((part) =>
    node.querySelector(part),
  );
  picture.hidden = bar.hidden = Boolean(problem);
  if (problem) return Object.assign(text, { textContent: problem, className: "problem" });
  picture.src = `images/${image.id}/thumbnail`;
  const pieces = figures.shares.map((share, row) => {
    const piece = element("span");
    Object.assign(piece.style, { flexGrow: share, background: hex(vivid(row + 1)) });
    return piece;
  });
  bar.replaceChildren(...pieces);
  text.replaceChildren(...figures.shares.flatMap((share, row) => (share ? key(row, percent(share), figures) : [])));
  badge.textContent = driftFigure(figures);
  badge.classList.toggle("drifted", hasDrifted(figures));
}

function key(row, text, { names }) {
  const dot = element("i", { role: "img", ariaLabel: names[row] });
  dot.style.background = hex(vivid(row + 1));
  return element("span", { className: "key", title: names[row] }, dot, text);
}

function showClasses(figures) {
  const { names } = figures;
  byId("legend").replaceChildren(...names.map((name, row) => key(row, name, figures)));
  const chosen = order.value;
  order.length = 2;
  order.append(...names.map((name, value) => element("option", { value }, `Share of ${name}`)));
  order.value = chosen;
  order.value ||= "drift";
}

function arrange() {
  clearTimeout(timer);
  timer = null;
  const rank = ({ figures, problem }) => {
    if (order.value === "name") return 0;
    if (!figures) return problem && order.value === "drift" ? Number.MAX_VALUE : -1;
    return order.value === "drift" ? figures.drift : figures.shares[order.value];
  };
  const nodes = cards.toSorted((a, b) => rank(b) - rank(a)).map((card) => card.node);
  nodes.forEach((node, index) => list.children[index] === node || list.insertBefore(node, list.children[index]));
  const isAnyDrifted = cards.some(({ figures }) => figures && hasDrifted(figures));
  Object.assign(byId("remedy"), { hidden: !isAnyDrifted, textContent: remedy(sharedChoices().mode) });
  const done = cards.filter((card) => card.figures || card.problem).length;
  const images = `${cards.length} image${cards.length === 1 ? "" : "s"}`;
  byId("tally").textContent = done < cards.length ? `Measuring: ${done} of ${images}` : images;
}

/** One image at a time, and only while the overview is in sight. */
async function measure() {
  isMeasuring = true;
  for (let card; isOverview() && (card = cards.find((each) => !each.figures && !each.problem)); ) {
    try {
      const reply = await send("POST", "figures", { ...basis.request, image: card.image.id });
      const figures = await reply.json();
      const total = Math.max(1, figures.areas.reduce((sum, area) => sum + area, 0));
      card.figures = { ...figures, shares: figures.areas.map((area) => area / total) };
    } catch (error) {
      if (!error.status) {
        complain(error);
        break;
      }
      card.problem = error.message;
    }
    if (!cards.includes(card)) continue;
    if (card.figures && !byId("legend").firstChild) showClasses(card.figures);
    fill(card);
    timer ??= setTimeout(arrange, REORDER_MS);
  }
  arrange();
  isMeasuring = false;
}

function describe({ colors }) {
  byId("fit-all").hidden = !colors || colors.fitted_on === ALL_IMAGES || cards.length < 2;
  if (!colors) return (byId("basis").textContent = "The classes that you taught.");
  const isOfAll = colors.fitted_on === ALL_IMAGES;
  const all = cards.length > mostFitted ? `${mostFitted} images spread over the folder` : "all the images";
  const source = isOfAll ? all : (imageWith(colors.fitted_on)?.name ?? "an image that has gone");
  byId("basis").textContent = `${colors.edits.length ? "Your classes, from" : "Classes found in"} ${source}.`;
}

on("screen history", () => {
  if (!isOverview()) return;
  const request = requestFor({ ...wanted(), ...sharedChoices(), image: null, objects: null });
  if (!same(basis, { request, images: state.images })) {
    basis = { request, images: state.images };
    cards = state.images.map(newCard);
    for (const id of ["cards", "legend"]) byId(id).replaceChildren();
    describe(request);
    arrange();
  }
  if (!isMeasuring) working(measure());
});
order.addEventListener("change", arrange);
byId("fit-all").addEventListener("click", () => refit({ fitted_on: ALL_IMAGES }));
