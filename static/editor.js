// Saving the editor's draft as it changes. Posts go one at a time, since each needs the revision from the last.
(() => {
  const byId = (id) => document.getElementById(id);
  const form = byId("editor");
  const QUIET = ["autosave", "create"];
  let queue = Promise.resolve();
  let timer = null;
  let edits = 0;
  let answered = 0;
  let saved = byId("state").dataset.saved === "yes" || !byId("state").dataset.case;

  // A case's id never changes, so a new one is not made while its title or id is being typed.
  function quietIntent() {
    const [title, id] = [form.elements["case.title"], form.elements["case.id"]];
    const named = title?.value.trim() && ![title, id].includes(document.activeElement);
    return named && !byId("state").dataset.case ? "create" : "autosave";
  }

  function send(intent) {
    clearTimeout(timer);
    queue = queue.then(() => post(intent ?? quietIntent()));
  }

  async function post(intent) {
    const [body, upTo, focused] = [new URLSearchParams(new FormData(form)), edits, document.activeElement];
    body.set("intent", intent);
    // These may redraw the fields, so nothing may be typed meanwhile.
    byId("fields").inert = !QUIET.includes(intent);
    try {
      const response = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { "HX-Request": "true" } });
      const next = response.headers.get("HX-Redirect");
      if (next) return leave(next);
      const checked = JSON.parse(response.headers.get("HX-Trigger") ?? "{}")["fields-checked"];
      document.dispatchEvent(new CustomEvent("fields-checked", { detail: checked ?? { faults: [] } }));
      if (response.headers.get("Content-Type")?.startsWith("text/plain")) showProblem(await response.text(), intent);
      else if (response.ok || response.status === 409) showAnswer(await response.text());
      else showProblem(`The server answered ${response.status}. Nothing here is lost; try again.`, intent);
    } catch {
      showProblem("The server could not be reached. Nothing here is lost; try again.", intent);
    }
    answered = upTo;
    if (byId("fields").inert || !focused.isConnected) refocus(focused);
    showStatus();
  }

  // Until its fields arrive, the row's hidden copy is what is saved.
  async function unfold(folded) {
    const { name, value } = folded.querySelector("input");
    const body = new URLSearchParams({ intent: "unfold", row: name, copy: value, csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value });
    const response = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { "HX-Request": "true" } }).catch(() => null);
    if (!response?.ok || response.redirected || response.headers.has("HX-Redirect")) return showProblem("The fixture could not be opened. Nothing here is lost; try again.");
    const fields = Object.assign(document.createElement("template"), { innerHTML: await response.text() }).content.firstElementChild;
    folded.replaceWith(fields);
    fields.querySelector("select").focus();
  }

  function refocus(element) {
    byId("fields").inert = false;
    const successor = element.id ? byId(element.id) : element.value?.startsWith("repair:") ? byId("proof-line") : byId("misses")?.firstElementChild;
    if (document.activeElement === document.body) (element.isConnected ? element : successor)?.focus({ preventScroll: true });
  }

  function letGo() {
    [saved, answered] = [true, edits];
    keeping.setUnsent(form, false);
  }

  function leave(url) {
    letGo();
    location.assign(url);
    return new Promise(() => {}); // nothing more is posted from this page
  }

  function showProblem(text, intent) {
    Object.assign(byId("problem"), { textContent: text, hidden: false });
    byId("problem").classList.toggle("is-error", !QUIET.includes(intent));
    saved &&= edits === answered;
  }

  function showAnswer(html) {
    const answer = Object.assign(document.createElement("template"), { innerHTML: html });
    for (const part of [...answer.content.children]) {
      const old = byId(part.id);
      if (part.id === "evidence" && old.dataset.html === part.outerHTML) continue;
      if (part.id === "evidence") part.dataset.html = part.outerHTML;
      if (part.id === "fields") byId("undo").hidden = true;
      for (const fold of [part, ...part.querySelectorAll("details[id]")]) if (byId(fold.id)?.open) fold.open = true;
      old.replaceWith(part);
      htmx.process(part);
    }
    byId("problem").hidden = true;
    saved = byId("state").dataset.saved === "yes";
  }

  function showStatus() {
    const { case: key, url, frozen, suggested } = byId("state").dataset;
    const id = form.elements["case.id"];
    if (id) Object.assign(id, key ? { value: key, readOnly: true } : { placeholder: suggested ?? "" });
    if (url) (form.setAttribute("action", url), history.replaceState(null, "", url));
    for (const element of form.querySelectorAll("[data-if-frozen]")) element.hidden = frozen !== "yes";
    byId("save").textContent = frozen === "yes" ? "Save as a new version" : "Done";
    const settled = !key ? "Saves itself once it has a title" : frozen === "yes" ? "No change yet" : "Saved";
    byId("status").textContent = edits > answered ? "Checking…" : saved ? settled : "Not saved yet";
    keeping.setUnsent(form, !saved || edits > answered);
    showWhetherTriedStands();
  }

  // A result is for what the case sent and expected when it was tried. Typing that is not yet read may change that.
  function showWhetherTriedStands() {
    const result = document.querySelector("[data-tried]");
    if (!result) return;
    const unread = edits > answered || !byId("problem").hidden;
    result.hidden = unread || result.dataset.tried !== byId("state").dataset.fingerprint;
    document.querySelector("[data-if-outdated]").hidden = !result.hidden;
  }

  function soon() {
    clearTimeout(timer);
    timer = setTimeout(send, 500);
  }

  form.addEventListener("input", ({ target, detail }) => {
    if (target.name === "reason") return;
    // What came back by itself waits for a key or a button, so that it can still be discarded.
    if (detail === "kept") {
      saved = false;
    } else {
      edits += 1;
      soon();
    }
    showStatus();
  });
  form.addEventListener("reset", letGo);
  form.addEventListener("focusout", ({ target }) => {
    if (["case.title", "case.id"].includes(target.name) && !byId("state").dataset.case && edits) soon();
  });
  form.addEventListener("click", ({ target }) => {
    if (target.matches("[data-unfold]")) unfold(target.closest(".folded"));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(document.activeElement.name === "reason" && event.submitter.hidden ? "save" : event.submitter.value);
  });
  document.addEventListener("evidence-changed", () => send());
  document.addEventListener("htmx:afterSwap", showWhetherTriedStands);
  window.addEventListener("online", () => saved || send());
  window.addEventListener("beforeunload", (event) => {
    if (!saved || edits > answered) event.preventDefault();
  });

  const agent = form.elements.agent;
  const warnOfAgent = () => (byId("agent-warning").textContent = agent.selectedOptions[0].dataset.warning);
  agent?.addEventListener("change", warnOfAgent);
  if (agent) warnOfAgent();
  document.addEventListener("DOMContentLoaded", showStatus);
})();
