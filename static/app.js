// The behaviour that every page shares. Pages ask for it with data- attributes; there is no inline script.

const POLL = "[hx-trigger^=every]";

function showError(source, message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice is-error text", textContent: message });
  notice.setAttribute("role", "alert");
  showRefusal(source, notice);
}

function showRefusal(source, notice) {
  const form = source.closest("form") ?? source;
  const place = form.closest(".page-head")?.parentElement ?? form.querySelector("[data-errors], :scope > fieldset.stack") ?? form;
  notice.dataset.refusal = "";
  clearErrors();
  if (place.contains(form) && place !== form) place.querySelector(".page-head").after(notice);
  else place.append(notice);
  if (!source.matches(POLL)) notice.scrollIntoView({ block: "nearest" });
}

function clearErrors() {
  document.querySelectorAll("[data-refusal]").forEach((notice) => notice.remove());
}

// A refused form stays as it was typed, with the reason beside it.
document.addEventListener("htmx:responseError", ({ detail: { elt, xhr } }) => {
  if (xhr.getResponseHeader("Golden-Question")) {
    return showRefusal(elt, Object.assign(document.createElement("template"), { innerHTML: xhr.responseText }).content.firstElementChild);
  }
  const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showError(elt, isText ? xhr.responseText : `The server answered ${xhr.status}. Nothing here is lost; try again.`);
});
document.addEventListener("htmx:sendError", ({ detail: { elt } }) => {
  showError(elt, "The server could not be reached. Nothing here is lost; try again.");
});
document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful, requestConfig } }) => {
  // A preview that answers late says nothing of a refusal that came meanwhile.
  if (successful && requestConfig.verb !== "get" && !elt.matches("[data-keeps-errors]")) clearErrors();
  if (successful && elt.matches(POLL)) elt.querySelector(":scope > [data-refusal]")?.remove();
});

// Signing in again, in another tab, changes the token. A form that is half typed here must still post.
const currentToken = () => document.cookie.match(/(?:^|; )golden_csrf=(\w+)/)?.[1];
function renewToken(fields) {
  if (fields.has("csrfmiddlewaretoken") && currentToken()) fields.set("csrfmiddlewaretoken", currentToken());
}
document.addEventListener("formdata", ({ formData }) => renewToken(formData));
document.addEventListener("htmx:configRequest", ({ detail: { headers, formData } }) => {
  headers["X-CSRFToken"] = currentToken();
  renewToken(formData);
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

// A page that redraws itself while work goes on must not take the keyboard's place away.
let focusedLink = null;
document.addEventListener("htmx:beforeSwap", () => (focusedLink = document.activeElement.closest("a[href]")));
document.addEventListener("htmx:afterSwap", () => {
  if (!focusedLink || document.activeElement !== document.body) return;
  [...document.querySelectorAll("main a")].find((link) => link.href === focusedLink.href)?.focus({ preventScroll: true });
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-lists-keys]")) listKeys();
  if (target.matches("[data-copy]")) {
    const text = target.previousElementSibling;
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

// data-key="x" makes x press that control. "?" lists the keys of the page, named by data-key-name or their text.
const TYPED = "textarea, select, input:not([type=radio], [type=checkbox])";
const keyed = () => [...document.querySelectorAll("[data-key]")].filter((control) => !control.disabled);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing || document.querySelector("dialog[open]")) return;
  const typing = event.target.matches(TYPED);
  const control = typing ? null : keyed().find((one) => one.dataset.key === event.key);
  if (event.key === "Escape" && typing) event.target.blur();
  else if (event.key === "Escape") return document.querySelector(".menu[open]")?.removeAttribute("open");
  else if (event.key === "?" && !typing) listKeys();
  else if (!control) return;
  else if (control.matches(TYPED)) control.focus();
  else control.click();
  event.preventDefault();
});

function listKeys() {
  const dialog = document.getElementById("keys");
  if (!dialog) return;
  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  for (const list of dialog.querySelectorAll("[data-keys-in]")) {
    const controls = keyed().filter((one) => one.closest(list.dataset.keysIn));
    const names = new Map(controls.map((one) => [one.dataset.key, one.dataset.keyName ?? one.textContent.trim()]));
    const shown = (key) => (/[A-Z]/.test(key) ? `Shift ${key}` : key);
    list.replaceChildren(...[...names].flatMap(([key, name]) => [element("dt", element("kbd", shown(key))), element("dd", name)]));
  }
  dialog.showModal();
}
