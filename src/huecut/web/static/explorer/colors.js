// The colours and figures in which labels are shown.

const VIVID = [
  "#4c8dff", "#ffb02e", "#2fc98f", "#f2549b", "#a77bff", "#3fd4ee",
  "#ff6b3d", "#b5dc3a", "#ffc4dd", "#1f9ba0", "#ffe95c", "#b9835a",
];

/** A colour that tells a label from its neighbours in the table; later rounds are darker. */
export function vivid(label) {
  const rgb = parseInt(VIVID[(label - 1) % VIVID.length].slice(1), 16);
  const shade = 1 - 0.2 * (Math.floor((label - 1) / VIVID.length) % 3);
  return [rgb >> 16, (rgb >> 8) & 255, rgb & 255].map((value) => Math.round(value * shade));
}

export const hex = (rgb) => `#${rgb.map((value) => value.toString(16).padStart(2, "0")).join("")}`;

/** One pixel of a canvas's ImageData, read as 32 bits. */
export const packed = ([red, green, blue], alpha = 255) =>
  ((alpha << 24) | (blue << 16) | (green << 8) | red) >>> 0;

export function percent(share) {
  if (share > 0 && share < 0.00005) return "<0.01%";
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
}

export const shareOf = (partition, label) => partition.areas[label - 1] / Math.max(1, partition.total);

export const nameOf = (partition, label) => partition.names?.[label - 1] ?? `${partition.noun} ${label}`;
