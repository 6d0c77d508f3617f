// Sending forms so that the page never shows other than what is stored, and never loses what was typed.

import { request, withCode } from "./request.js";

const LEAVING_MS = 10_000;
const trouble = document.querySelector("#failure");

function showFailure(text) {
  trouble.firstElementChild.replaceChildren(...withCode(text));
  trouble.hidden = !text;
}

// A double click's second half would land on the next page, where it may undo the first or answer the next question.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

// A mark is saved in place, and the buttons then show what the app says is stored.
async function saveMark(form, pressed) {
  const body = new URLSearchParams(new FormData(form, pressed));
  const { mark, effect } = await (await request(`/api${form.getAttribute("action")}`, { method: "POST", body })).json();
  for (const button of form.querySelectorAll("button")) {
    button.ariaPressed = String(button.dataset.mark === mark);
    button.value = button.dataset.mark === mark ? "" : button.dataset.mark;
  }
  form.closest(".injected").querySelector(".effect").replaceChildren(...withCode(effect));
}

// Any other form leaves the page only once the app is known to be there, and to know this browser.
let checked = null;
let leaving = false;
async function sendIfAnswered(form, pressed) {
  await request("/api/alive");
  checked = form;
  form.requestSubmit(pressed);
  checked = null;
}

const busy = new Set();
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || submitter?.formMethod === "dialog") return;
  if (form === checked) {
    leaving = true;
    return setTimeout(() => (leaving = false), LEAVING_MS); // the person may stop the page from loading
  }
  event.preventDefault();
  if (leaving || busy.has(form)) return;
  busy.add(form);
  showFailure("");
  const send = "marks" in form.dataset ? saveMark : sendIfAnswered;
  await send(form, submitter).catch((error) => showFailure(`Not saved. ${error.message}`));
  busy.delete(form);
});
addEventListener("pageshow", () => (leaving = false));

const editor = document.querySelector("[data-editor]");
if (editor) {
  editor.addEventListener("input", () => (editor.dataset.unsaved = ""));
  editor.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && editor.requestSubmit());
  addEventListener("beforeunload", (event) => "unsaved" in editor.dataset && !leaving && event.preventDefault());
}

const selection = document.querySelector("#selection");
if (selection) {
  const boxes = [...selection.querySelectorAll("[name=notes]")];
  const all = selection.querySelector("#all");
  const count = () => {
    const chosen = boxes.filter((box) => box.checked).length;
    Object.assign(all, { checked: chosen === boxes.length, indeterminate: chosen > 0 && chosen < boxes.length });
    selection.querySelector("#chosen").textContent = `${chosen} selected`;
  };
  all.parentElement.hidden = false;
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  selection.addEventListener("change", count);
  addEventListener("pageshow", count);
}
