// The unit of a tour's costs, as far as its input tells.

const BY_WORD = [
  ["km", /^(km|kilomet(re|er)s?)$/],
  ["miles", /^(mi|miles?)$/],
  ["m", /^(m|met(re|er)s?)$/],
  ["min", /^(mins?|minutes?)$/],
  ["h", /^(h|hrs?|hours?)$/],
  ["s", /^(s|secs?|seconds?)$/],
];
const OSRM_UNITS = { duration: "s", distance: "m" };

// Returns "" if the unit is not known.
export function unitOf({
  input: {
    costs,
    format,
    columns: { weight = "" },
  },
}) {
  if (costs === "haversine" || costs === "geo") return "km";
  if (format === "osrm") return OSRM_UNITS[weight] ?? "";
  const words = weight
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/);
  const named = words.includes("per") ? [] : BY_WORD.filter(([, pattern]) => words.some((word) => pattern.test(word)));
  // In `min_distance` and `km/h` the words are not the unit.
  if (named.length === 1 && words[0] + words.length !== "min2") return named[0][0];
  return weight.match(/[([]([^)\]]{1,8})[)\]]$/)?.[1] ?? "";
}
