// Headlines that several problems share.

import { count, formatAmount } from "../numbers.js";

// How many are chosen and, if they have weights, their total.
export const chosenHeadline =
  (noun, claim, total = "weight") =>
  (_, { solution, objective }) =>
    `${count(solution.length, noun)} ${claim}` +
    (objective === solution.length ? "" : `, with a ${total} of ${formatAmount(objective)}`);
