// Asking the app for something, with a failure put into words.

const GONE = "Afterword is not answering. Run `afterword ui` again; this page keeps what you typed.";
const RESTARTED = "Afterword was restarted. Open the link that `afterword ui` printed in another tab, then try again here.";

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(GONE)));
  if (!response.ok) throw new Error(response.status === 401 ? RESTARTED : await response.text());
  return response;
}

// Text as nodes, with `backticks` shown as code.
export function withCode(text) {
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  return text.split("`").map((part, at) => (at % 2 ? code(part) : part));
}
