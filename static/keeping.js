// Keeps what is typed into a form[data-keep] until it is sent: by field name, in this tab's sessionStorage, for this user.
// data-keep-rows selects the parts in which rows come and go. Those are kept with their markup, which holds the names.
const keeping = (() => {
  const PREFIX = "unsent ";
  const user = document.querySelector("meta[name=user]")?.content;
  // Hidden fields say which thing a form is about. These say instead which state of it the form was opened on.
  const STATE = /^(opened_on|base_\w+|version|revision|number)$/;
  const CHECKED_ON_SAVING = /^(opened_on|base_\w+)$/;
  const INCIDENTAL = ["csrfmiddlewaretoken", "next"];
  const LOGIN_IN_ADDRESS = /^\s*https?:\/\/[^/\s]*@/;
  const subjects = new WeakMap();
  const notices = new WeakMap();
  // The forms that hold something unsent, each with the key that it was last stored under.
  const unsent = new Map();

  let storage = null;
  try {
    storage = sessionStorage;
  } catch {} // the browser forbids it, so `storeAll` fails and leaving the page asks first

  // A signed-out page has no user, so signing out drops everything.
  for (const key of user === undefined ? [] : Object.keys(storage ?? {})) {
    if (key.startsWith(PREFIX) && !key.startsWith(`${PREFIX}${user} `)) storage.removeItem(key);
  }

  const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
  const isTick = (field) => ["checkbox", "radio"].includes(field.type);
  const nameOf = (field) => (isTick(field) ? `${field.name}=${field.value}` : field.name);
  const inRows = (form, field) => Boolean(form.dataset.keepRows && field.closest(form.dataset.keepRows));
  const rowParts = (form) => (form.dataset.keepRows ? [...form.querySelectorAll(form.dataset.keepRows)] : []);
  const hiddenFields = (form) => [...form.querySelectorAll("input[type=hidden]")].filter((field) => !inRows(form, field));
  const stateFields = (form) => hiddenFields(form).filter(({ name }) => STATE.test(name));
  const stateOf = (form) => Object.fromEntries(stateFields(form).map(({ name, value }) => [name, value]));
  const keyOf = (form) => `${PREFIX}${user} ${form.getAttribute("action")} ${subjects.get(form)}`;

  function mayKeep(form, field) {
    if (!field.name || !field.matches("input, select, textarea")) return false;
    if (["hidden", "password", "file"].includes(field.type)) return false;
    return inRows(form, field) || (field.getAttribute("autocomplete") !== "off" && !LOGIN_IN_ADDRESS.test(field.value));
  }

  // Fields that share a name could be told apart only by their position, so they are left out.
  function fieldsOf(form) {
    const named = new Map();
    for (const field of form.elements) if (mayKeep(form, field)) named.set(nameOf(field), named.has(nameOf(field)) ? null : field);
    return [...named].filter(([, field]) => field);
  }

  function valueOf(field) {
    if (field.options) return [...field.selectedOptions].map((option) => option.value);
    return isTick(field) ? field.checked : field.value;
  }

  function drawnValueOf(field) {
    if (!field.options) return isTick(field) ? field.defaultChecked : field.defaultValue;
    const chosen = [...field.options].filter((option) => option.defaultSelected);
    return (chosen.length || field.multiple || field.size > 1 ? chosen : [...field.options].slice(0, 1)).map((option) => option.value);
  }

  function setValue(field, value) {
    if (!field.options) field[isTick(field) ? "checked" : "value"] = value;
    else for (const option of field.options) option.selected = value.includes(option.value);
  }

  function store(form) {
    const fields = {};
    for (const [name, field] of fieldsOf(form)) {
      const [typed, drawn] = [valueOf(field), drawnValueOf(field)];
      if (inRows(form, field)) fields[name] = { typed };
      else if (!same(typed, drawn)) fields[name] = { typed, drawn };
    }
    const rows = rowParts(form).map((part) => [part.id, part.innerHTML]);
    storage.removeItem(unsent.get(form));
    unsent.set(form, keyOf(form));
    if (rows.length || Object.keys(fields).length) storage.setItem(keyOf(form), JSON.stringify({ state: stateOf(form), fields, rows }));
  }

  function storeAll() {
    let allStored = true;
    for (const form of unsent.keys()) {
      try {
        if (form.isConnected) store(form);
        else unsent.delete(form);
      } catch {
        allStored = false; // too large, or forbidden
      }
    }
    return allStored;
  }

  function forget(form) {
    storage?.removeItem(unsent.get(form) ?? keyOf(form));
    unsent.delete(form);
    // An offer of older text stands until it is answered.
    if (!notices.get(form)?.querySelector("[value=bring]")) notices.get(form)?.remove();
  }

  function setUnsent(form, isUnsent) {
    if (isUnsent && !unsent.has(form)) unsent.set(form, keyOf(form));
    if (!isUnsent && unsent.has(form)) forget(form);
  }

  function tell(form, kind, actions) {
    const notice = document.getElementById(`kept-${kind}`).content.firstElementChild.cloneNode(true);
    for (const button of notice.querySelectorAll("button")) button.addEventListener("click", actions[button.value]);
    notices.get(form)?.remove();
    notices.set(form, notice);
    if (form.matches(".row")) form.before(notice);
    else (form.querySelector(":scope > fieldset.stack") ?? form).prepend(notice);
    for (let fold = notice.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  // Previews and conditions follow these events. `detail` tells them from typing.
  function announce(elements, detail) {
    for (const element of elements) {
      for (const type of ["input", "change"]) element.dispatchEvent(new CustomEvent(type, { bubbles: true, detail }));
    }
  }

  function discard(form) {
    const changed = fieldsOf(form).map(([, field]) => field).filter((field) => !same(valueOf(field), drawnValueOf(field)));
    form.reset();
    if (!form.dataset.keepRows) announce(changed, "kept");
    forget(form);
    if (form.dataset.keepRows) location.reload();
  }

  function bringBack(form, kept, { overNewer, detail }) {
    for (const [id, markup] of kept.rows) document.getElementById(id).innerHTML = markup;
    const fields = fieldsOf(form).filter(([name]) => Object.hasOwn(kept.fields, name));
    for (const [name, field] of fields) setValue(field, kept.fields[name].typed);
    // With the state that it was typed against, saving it shows what it would overwrite, and asks.
    for (const field of overNewer ? stateFields(form) : []) {
      if (CHECKED_ON_SAVING.test(field.name)) field.value = kept.state[field.name] ?? field.value;
    }
    const outsideRows = fields.map(([, field]) => field).filter((field) => !inRows(form, field));
    for (const field of outsideRows) field.closest("details")?.setAttribute("open", "");
    setUnsent(form, true);
    tell(form, "back", { discard: () => discard(form) });
    announce(kept.rows.length ? [form] : outsideRows, detail);
  }

  function adopt(form) {
    const subject = hiddenFields(form).filter(({ name }) => !STATE.test(name) && !INCIDENTAL.includes(name));
    subjects.set(form, JSON.stringify([form.dataset.keep, ...subject.map(({ name, value }) => `${name}=${value}`)]));
    const kept = JSON.parse(storage?.getItem(keyOf(form)) ?? "null");
    if (!kept) return;
    const differing = fieldsOf(form).filter(([name, field]) => Object.hasOwn(kept.fields, name) && !same(kept.fields[name].typed, valueOf(field)));
    if (!kept.rows.length && !differing.length) return;
    const overNewer = kept.rows.length > 0 || differing.some(([name, field]) => !same(kept.fields[name].drawn, drawnValueOf(field)));
    const isOlder = !same(kept.state, stateOf(form)) || (overNewer && !kept.rows.length) || "keepAsks" in form.dataset;
    if (!isOlder) return bringBack(form, kept, { detail: "kept" });
    tell(form, "older", {
      bring: () => bringBack(form, kept, { overNewer }),
      discard: () => (storage.removeItem(keyOf(form)), notices.get(form).remove()),
    });
  }

  function adoptAll() {
    // A browser puts values back by their position, which in a page drawn afresh may be another field's.
    for (const form of document.querySelectorAll("#main form:not([autocomplete])")) form.setAttribute("autocomplete", "off");
    for (const form of user ? document.querySelectorAll("form[data-keep]") : []) if (!subjects.has(form)) adopt(form);
  }
  document.addEventListener("DOMContentLoaded", adoptAll);
  document.addEventListener("htmx:load", adoptAll);
  // Going back scrolls to where the page was left, which may be far from the offer.
  window.addEventListener("load", () => document.querySelector("#main [value=bring]")?.scrollIntoView({ block: "nearest" }));

  document.addEventListener("input", ({ target }) => {
    const form = target.matches("form") ? target : target.form;
    if (subjects.has(form) && (target === form || mayKeep(form, target))) setUnsent(form, true);
  }, true);

  document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
    if (subjects.has(elt) && xhr.status < 400 && !xhr.getResponseHeader("Golden-Unsaved")) forget(elt);
  });
  document.addEventListener("htmx:beforeSwap", storeAll);
  document.addEventListener("visibilitychange", storeAll);
  window.addEventListener("pagehide", storeAll);
  window.addEventListener("beforeunload", (event) => storeAll() || event.preventDefault());
  // A page that the browser froze shows what was stored then, and may have been sent since.
  window.addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("form[data-keep]") && location.reload());

  // For a form that its own script saves.
  return { setUnsent };
})();
