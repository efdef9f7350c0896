// Requests to the page's own server. A failure is an Error whose message suits the user.

export async function request(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("The huecut server does not answer. Is it still running?");
  }
  if (response.ok) return response;
  if (response.status === 500) throw new Error("huecut failed at that; its terminal shows why.");
  const isJson = response.headers.get("Content-Type") === "application/json";
  const message = isJson ? (await response.json()).detail : await response.text();
  throw Object.assign(new Error(message), { status: response.status });
}

export const send = (method, path, body, options) =>
  request(path, {
    ...options,
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const getJson = async (path, options) => (await request(path, options)).json();
