// How the pages word an image's drift from those that its classes were fitted on.

export const hasDrifted = ({ drift }) => drift >= 1;

export const driftFigure = ({ drift }) => `Drift ${drift.toFixed(2)}`;

export const remedy = (mode) =>
  "With a drift of 1 or more, an image is unlike those that the classes came from, and its shares may be wrong. " +
  (mode === "teach"
    ? "Open it, and paint over what is wrong."
    : "If the light or the stain has changed, use Teach, or export the model and run huecut teach --model.");
