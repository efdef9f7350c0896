// Calls to the page's own server. A failure is an Error whose message suits the user,
// and which has a `status` if the server answered.

export async function call(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("The huecut server does not answer. Is it still running?");
  }
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  let message = isJson ? (await response.json()).detail : await response.text();
  if (response.status === 500) message = "huecut failed at that; its terminal shows why.";
  throw Object.assign(new Error(message), { status: response.status });
}

export const send = (method, path, body, options) =>
  call(path, {
    ...options,
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const getJson = async (path, options) => (await call(path, options)).json();

/** Options under which a call that gets no answer fails, and can be made again. */
export const inTime = () => ({ signal: AbortSignal.timeout(15_000) });

export const randomHex = (bytes) =>
  [...crypto.getRandomValues(new Uint8Array(bytes))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");
