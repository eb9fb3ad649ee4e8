// Calls to the server that served the page. Every URL is relative, so that the page works under a path prefix.

import { apiKey } from "./key.js";

const SILENCE_MS = 25_000; // the server writes to an event stream at least every 10 seconds
const RETRY_MS = 1000;

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// Whether the server, or a proxy's way to it, is down.
export const isOutage = (error) => error instanceof ApiError && [0, 502, 504].includes(error.status);

const pause = () => new Promise((resume) => setTimeout(resume, RETRY_MS));

let returning;

// Resolves once the server answers again.
export function whenBack() {
  async function poll() {
    do await pause();
    while (!(await fetch("healthz").catch(() => undefined))?.ok);
    returning = undefined;
  }
  return (returning ??= poll());
}

export async function call(path, options = {}) {
  const [odd] = apiKey().match(/[^ -~]/u) ?? [];
  if (odd) throw new ApiError(`The key has the character “${odd}”, which a key cannot have. Copy it again.`, 401);
  const headers = apiKey() ? { Authorization: `Bearer ${apiKey()}` } : {};
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError("The server cannot be reached.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401)
    throw new ApiError(apiKey() ? "The server does not know this key." : "This server needs an API key.", 401);
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(problem.detail ?? `The server answered with the status ${response.status}.`, response.status);
}

// Parses JSON. An integer label too large for a JavaScript number is kept as a string of its digits.
function parse(text) {
  const exact = (name, value, { source } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
  return JSON.parse(text, /[[,]-?\d{16,}[,\]]/.test(text) ? exact : undefined);
}

export const json = async (path, options) => parse(await (await call(path, options)).text());

// Posts a file with its options. They go in the form, because a long list of stops would not fit in a URL.
export async function upload(path, file, options, signal) {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new ApiError("The file has changed or moved since you chose it. Choose it again.");
    });
  const body = new FormData();
  for (const [name, value] of Object.entries(options)) body.append(name, value);
  body.append("file", file);
  return json(path, { method: "POST", body, signal });
}

export const cancel = (id) => call(`v1/jobs/${id}/cancel`, { method: "POST" });

// Yields a job's events as [kind, data] until the job ends. While the server is away it yields "offline", and retries.
export async function* events(id, signal) {
  for (;;) {
    try {
      for await (const event of stream(id, signal)) {
        yield event;
        if (event[0] === "end") return;
      }
    } catch (error) {
      if (signal.aborted || (error.status && error.status < 500)) throw error;
      yield ["offline"];
    }
    await pause();
  }
}

// EventSource cannot send an Authorization header, so this parses the server-sent events itself.
async function* stream(id, signal) {
  const silence = new AbortController(),
    watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = watch();
  try {
    const response = await call(`v1/jobs/${id}/events`, { signal: AbortSignal.any([signal, silence.signal]) });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
      clearTimeout(timer);
      timer = watch();
      const blocks = (rest + chunk.value).split("\n\n");
      rest = blocks.pop();
      for (const [kind, data] of blocks.map((block) => block.split("\n"))) {
        if (data) yield [kind.slice("event: ".length), parse(data.slice("data: ".length))];
      }
    }
  } finally {
    clearTimeout(timer);
  }
}
