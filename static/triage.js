// The round's dialogs and list, and the promotion screen's steps.

document.addEventListener("click", ({ target }) => {
  document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
  const mover = target.closest("[data-moves]");
  if (mover) moveStep(Number(mover.dataset.moves));
  if (target.closest("#promotion .step > .text") && getSelection().isCollapsed) target.closest(".step").querySelector("input")?.click();
});

// In a dialog, a digit presses its numbered choice, and Enter in a list takes what is selected.
document.addEventListener("keydown", (event) => {
  const dialog = event.target.closest("dialog");
  if (!dialog || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  [...dialog.querySelectorAll("[data-digit]")].find((choice) => choice.dataset.digit === event.key)?.click();
  if (event.key === "Enter" && event.target.matches("select")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// The list keeps its place when a teammate's decision redraws it.
let listScroll = null;
document.addEventListener("htmx:beforeSwap", () => (listScroll = document.querySelector(".groups")?.scrollTop));
document.addEventListener("htmx:load", () => {
  const list = document.querySelector(".groups");
  const current = list?.querySelector("[aria-current]");
  if (current) list.scrollTop = listScroll ?? current.offsetTop - list.offsetTop - list.clientHeight / 3;
  markCut();
});

// A dialog's list keeps its choice when it is redrawn.
let choice = null;
document.addEventListener("htmx:beforeSwap", () => {
  const list = document.querySelector("dialog[open] select");
  choice = list?.value ? { id: list.id, value: list.value } : null;
});
document.addEventListener("htmx:afterSwap", () => {
  const list = choice && document.getElementById(choice.id);
  if (list) list.value = choice.value;
});

// A poll that fails is simply made again.
for (const name of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(name, (event) => event.target.matches("[data-quiet]") && event.stopPropagation(), true);
}

// Once a change is on its way, its answer says where to go next. A poll that sees the change first must not.
let changing = false;
document.addEventListener("htmx:beforeRequest", ({ detail }) => (changing ||= detail.requestConfig.verb !== "get"));
document.addEventListener("htmx:afterRequest", ({ detail }) => (changing &&= !detail.failed && detail.xhr.status > 0));
document.addEventListener("htmx:beforeOnLoad", (event) => changing && event.target.matches("#queue [data-quiet]") && event.preventDefault());

function moveStep(by) {
  const steps = [...document.querySelectorAll("#promotion [name=step]")];
  const at = steps.findIndex((step) => step.checked);
  const next = at < 0 ? steps.at(by > 0 ? 0 : -1) : steps[at + by];
  next?.focus();
  next?.click();
}

// A promotion that opens on a step shows that step.
document.querySelector("#promotion [name=step]:checked")?.closest(".step").scrollIntoView({ block: "center" });

function markCut() {
  const cut = Number(document.querySelector("#preview [data-cut]")?.dataset.cut);
  document.querySelectorAll("#promotion .transcript > li").forEach((line, at) => line.classList.toggle("is-cut", at + 1 === cut));
}

// From an edit until its own answer comes, the preview is out of date. An earlier answer must not undo the edit.
let editedSinceSent = false;
function redraft() {
  editedSinceSent = true;
  clearErrors();
  document.getElementById("preview").ariaBusy = "true";
  htmx.trigger("#preview", "redraft");
}
document.addEventListener("htmx:beforeRequest", ({ target }) => target.id === "preview" && (editedSinceSent = false));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (event.target.id !== "preview") return;
  if (editedSinceSent) event.preventDefault();
  else if (event.detail.xhr.status === 200) event.target.ariaBusy = "false";
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("#promotion, #promotion [name=step], #mistake *")) redraft();
});

// Until it is drafted a promotion is kept only in this tab, so the browser asks before leaving one that is half done.
let halfDone = false;
document.addEventListener("input", ({ target }) => (halfDone ||= target.matches("#mistake *, #promotion [name=title]")));
document.addEventListener("htmx:beforeOnLoad", ({ target, detail }) => {
  if (target.id === "promotion" && detail.xhr.status < 400) halfDone = false;
});
window.addEventListener("beforeunload", (event) => halfDone && event.preventDefault());

// A row is added by naming its key, and the server draws it. Rows from an earlier visit have their keys still.
let lastRowKey = Date.now();
document.addEventListener("click", ({ target }) => {
  const button = target.closest("#mistake :is([data-adds], [data-removes])");
  if (!button) return;
  const hidden = (name, value) => Object.assign(document.createElement("input"), { type: "hidden", name, value });
  const { adds, kind } = button.dataset;
  const questions = document.getElementById("mistake");
  if (adds) questions.append(hidden(adds, `${kind ?? "row"}-${++lastRowKey}`));
  else button.closest("[data-row]").remove();
  questions.append(hidden("redraw", "yes"));
  redraft();
});
