// Talks to the server.

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server did not answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @template T
 * @param {string} method
 * @param {string} url
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function call(method, url, body, signal) {
  let response;
  try {
    response = await fetch(url, { method, signal, body: JSON.stringify(body), headers: body ? { "Content-Type": "application/json" } : {} });
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0, "The server does not answer.");
  }
  const text = await response.text();
  if (response.ok) return JSON.parse(text || "null", keepDigits);
  if (response.status === 401 && url !== api`/session`) dispatchEvent(new Event("signedout"));
  const isOurs = response.headers.get("Content-Type") === "application/json";
  throw new ApiError(response.status, isOurs ? JSON.parse(text).message : `The server answered ${response.status}.`);
}

/**
 * An item's long id would be rounded as a number, so it is shown from its text.
 * @type {(key: string, value: unknown, context?: {source?: string}) => unknown}
 */
const keepDigits = (_, value, context) =>
  typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? (context?.source ?? value) : value;

/**
 * @template T
 * @param {string} url
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export const get = (url, signal) => call("GET", url, undefined, signal);

/**
 * A tag for the API's URLs, which escapes each value.
 * @type {(parts: TemplateStringsArray, ...values: (string | number)[]) => string}
 */
export const api = (parts, ...values) => "/api/v1" + String.raw(parts, ...values.map(encodeURIComponent));

/** @type {(signal?: AbortSignal) => Promise<Project[]>} */
export const getProjects = async (signal) => /** @type {{projects: Project[]}} */ (await get(api`/projects`, signal)).projects;

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(error: unknown) => boolean} */
export const isAbort = (error) => error instanceof DOMException && error.name === "AbortError";
