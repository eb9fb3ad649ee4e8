// Numbers, amounts and times as the page writes them.

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const [whole, precise, brief] = [{}, { maximumSignificantDigits: 7 }, { maximumSignificantDigits: 3 }].map(formatter);
const twoPlaces = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const formatNumber = (value) => (Number.isInteger(value) ? whole(value) : precise(value));

// Rounds more than `formatNumber`, for headlines and legs.
export const formatAmount = (value) =>
  Number.isInteger(value) ? whole(value) : Math.abs(value) < 0.1 ? brief(value) : twoPlaces(value);

export const count = (value, noun) => `${formatAmount(value)} ${noun}${value === 1 ? "" : "s"}`;

const MAX_LISTED = 4;

// The first few labels, and the number of the others.
export const listed = (labels) =>
  labels.slice(0, MAX_LISTED).join(", ") +
  (labels.length > MAX_LISTED ? ` and ${labels.length - MAX_LISTED} more` : "");

export function formatSeconds(seconds) {
  const rounded = Math.round(seconds);
  return rounded < 100 ? `${rounded} s` : `${Math.floor(rounded / 60)} min ${rounded % 60} s`;
}

export const formatMoment = (seconds) => (seconds < 1 ? `${brief(1000 * seconds)} ms` : `${brief(seconds)} s`);
