// Writes a job's request as a curl command.

import { isTyped } from "./form/data.js";
import { apiKey } from "./key.js";

const MAX_INLINE_BYTES = 20_000; // the command refers to a file in place of longer pasted text

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function command(path, ...parts) {
  const auth = apiKey() ? ['-H "Authorization: Bearer $GREEDYQ_API_KEY"'] : [];
  return ["curl", ...auth, quote(new URL(path, location.href).href), ...parts].join(" ");
}

// Without the request, the command fetches the job.
export async function curl(id, request) {
  if (!request) return command(`v1/jobs/${id}`);
  const {
    file,
    fileName,
    options: { draw, explain, ...options },
  } = request;
  const data =
    file && isTyped(file) && file.size <= MAX_INLINE_BYTES
      ? `--data-raw ${quote(await file.text())}`
      : `--data-binary ${quote(`@${file?.name ?? fileName}`)}`;
  return command(`v1/solve?${new URLSearchParams(options)}`.replaceAll("%2C", ","), data);
}
