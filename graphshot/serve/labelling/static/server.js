// Requests, and the message for a server that has gone.
import { $ } from "./dom.js";

export class Lost extends Error {}

export async function request(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    $("#lost").hidden = false;
    throw new Lost("The server does not answer.");
  }
  $("#lost").hidden = true;
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail?.[0]?.msg ?? detail ?? "The server failed. Its terminal says why.");
}

export async function get(name, query = {}) {
  return (await request(`/api/${name}?${new URLSearchParams(query)}`)).json();
}

export async function post(name, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
