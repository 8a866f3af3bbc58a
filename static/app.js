// The behaviour that every page shares. Pages ask for it with data- attributes; there is no inline script.

function showError(source, message) {
  const form = source.closest("form") ?? source;
  const place = form.closest(".page-head")?.parentElement ?? form.querySelector("[data-errors]") ?? form;
  const notice = Object.assign(document.createElement("p"), { className: "notice is-error text", textContent: message });
  notice.setAttribute("role", "alert");
  notice.dataset.refusal = "";
  clearErrors();
  if (place.contains(form) && place !== form) place.querySelector(".page-head").after(notice);
  else place.append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function clearErrors() {
  document.querySelectorAll("[data-refusal]").forEach((notice) => notice.remove());
}

// A refused form stays as it was typed, with the reason beside it.
document.addEventListener("htmx:responseError", ({ detail: { elt, xhr } }) => {
  const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showError(elt, isText ? xhr.responseText : `The server answered ${xhr.status}. Nothing here is lost; try again.`);
});
document.addEventListener("htmx:sendError", ({ detail: { elt } }) => {
  showError(elt, "The server could not be reached. Nothing here is lost; try again.");
});
document.addEventListener("htmx:afterRequest", ({ detail: { successful, requestConfig } }) => {
  if (successful && requestConfig.verb !== "get") clearErrors();
});

// data-when="name=a|b" shows an element only while its form's field has one of those values.
function applyConditions() {
  for (const element of document.querySelectorAll("form [data-when]")) {
    const [name, values] = element.dataset.when.split("=");
    element.hidden = !values.split("|").includes(new FormData(element.closest("form")).get(name));
  }
}
document.addEventListener("change", applyConditions);
document.addEventListener("htmx:load", applyConditions);

// A table that scrolls sideways must be reachable by keyboard, even with no link in it.
document.addEventListener("htmx:load", () => {
  for (const table of document.querySelectorAll(".table:not(:has(a, button, input, summary))")) table.tabIndex = 0;
});

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-copy]")) {
    const text = target.previousElementSibling;
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

// data-key="x" makes x press that control. "?" lists the keys of the page, named by data-key-name or their text.
document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("textarea, select, [contenteditable], input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector("dialog[open]")) return;
  const controls = [...document.querySelectorAll("[data-key]")].filter((control) => !control.disabled);
  const control = controls.find((one) => one.dataset.key === event.key);
  if (!control && event.key !== "?") return;
  event.preventDefault();
  if (!control) listKeys(controls);
  else if (control.matches("textarea, select, input:not([type=radio], [type=checkbox])")) control.focus();
  else control.click();
});

function listKeys(controls) {
  const dialog = document.getElementById("keys");
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const names = new Map(controls.map((one) => [one.dataset.key, one.dataset.keyName ?? one.textContent.trim()]));
  dialog?.querySelector("dl").replaceChildren(...[...names].flatMap(([key, name]) => [element("dt", key), element("dd", name)]));
  dialog?.showModal();
}
