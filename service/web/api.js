// Calls to the server that served the page.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const key = {
  get: () => sessionStorage.getItem("key") ?? "",
  set: (value) => sessionStorage.setItem("key", value.trim()),
};

export async function call(path, options = {}) {
  const headers = key.get() ? { Authorization: `Bearer ${key.get()}` } : {};
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError("The server cannot be reached, or the file cannot be read.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(problem.detail ?? `The server answered ${response.status}.`, response.status);
}

// Parses JSON. An integer label too large for a JavaScript number is kept as a string of its digits.
function parse(text) {
  const exact = (name, value, { source } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
  return JSON.parse(text, /[[,]-?\d{16,}[,\]]/.test(text) ? exact : undefined);
}

export const json = async (path, options) => parse(await (await call(path, options)).text());

// Yields a job's server-sent events until the job ends, and reconnects if the stream breaks.
// EventSource cannot send an Authorization header, so this parses the stream itself.
export async function* events(id, signal) {
  for (let failures = 0; ; failures++) {
    try {
      const response = await call(`v1/jobs/${id}/events`, { signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", chunk; !(chunk = await reader.read()).done; failures = 0) {
        const blocks = (rest + chunk.value).split("\n\n");
        rest = blocks.pop();
        for (const [kind, data] of blocks.map((block) => block.split("\n"))) {
          if (data) yield [kind.slice("event: ".length), parse(data.slice("data: ".length))];
          if (kind === "event: end") return;
        }
      }
    } catch (error) {
      if (signal.aborted || error.status < 500 || failures > 30) throw error;
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}
