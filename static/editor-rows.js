// The editor's rows: adding, removing and reordering them, completing them from the tool catalogue and from sessions, and marking their slips.
(() => {
  const form = document.getElementById("editor");
  const undo = document.getElementById("undo");
  const catalogue = new Map(Object.entries(JSON.parse(document.getElementById("catalogue").textContent)));
  const changed = () => form.dispatchEvent(new Event("input"));
  // By tool, the fields that its answers had in sessions, and the shape of a whole answer.
  const [answers, shapes] = [new Map(), new Map()];
  // Rows that were kept from an earlier visit have their tokens still.
  let added = Date.now();
  let putBack = null;

  function addRow(rows, kind) {
    const row = document.getElementById(`blank-${kind}`).content.firstElementChild.cloneNode(true);
    const token = `n${++added}`;
    const named = (name) => name.replace("@row@", `${rows.dataset.name}.${token}`);
    for (const control of row.querySelectorAll("[name]")) control.name = named(control.name);
    for (const inner of row.querySelectorAll("[data-name]")) inner.dataset.name = named(inner.dataset.name);
    Object.assign(row.firstElementChild, { name: rows.dataset.name, value: `${kind}:${token}` });
    rows.querySelector("ol").append(row);
    if (kind === "any_order") addRow(row.querySelector(".rows"), "required");
    if (kind === "when") addRow(row.querySelector(".when > .rows"), "answer_field");
    return row;
  }

  function addAndFocus(button) {
    const row = addRow(button.closest(".rows"), button.dataset.add);
    row.querySelectorAll(".condition .value").forEach(guessKind);
    [...row.querySelectorAll("input:not([type=hidden]), textarea")].find((field) => field.offsetParent)?.focus();
  }

  // Drafts save themselves, so a slip of the hand must be easy to take back.
  function removeRow(row) {
    const [list, next] = [row.parentElement, row.nextElementSibling];
    putBack = () => list.insertBefore(row, next?.parentElement === list ? next : null);
    undo.hidden = false;
    row.remove();
    list.nextElementSibling.firstElementChild.focus();
  }

  function moveRow(row, button) {
    if (button.dataset.move === "up") row.previousElementSibling?.before(row);
    else row.nextElementSibling?.after(row);
    button.focus();
  }

  form.addEventListener("click", ({ target }) => {
    if (target.matches("[data-add]")) return addAndFocus(target);
    if (target.matches("[data-remove]")) removeRow(target.closest("li"));
    else if (target.matches("[data-move]")) moveRow(target.closest("li"), target);
    else if (target === undo) (putBack(), (undo.hidden = true));
    else return;
    changed();
  });

  function argumentsNear(element) {
    const tool = element.closest(".call-pattern")?.querySelector("[list=tools]").value.trim();
    return new Map(Object.entries(catalogue.get(tool) ?? {}));
  }

  function answerFieldsNear(element) {
    return answers.get(element.closest(".answers")?.querySelector("[list=tools]").value.trim()) ?? [];
  }

  function answerFieldOf(condition) {
    return answerFieldsNear(condition).find(({ path }) => path === condition.querySelector("input").value);
  }

  const SUGGESTIONS = {
    arguments: (input) => [...argumentsNear(input).keys()].map((path) => new Option("", path)),
    "answer-fields": (input) => answerFieldsNear(input).map(({ path, values }) => new Option(values.slice(0, 3).join(", "), path)),
    "answer-values": (input) => (answerFieldOf(input.closest(".condition"))?.values ?? []).map((value) => new Option("", value)),
  };

  function suggest(input) {
    const options = SUGGESTIONS[input.list?.id];
    if (options) input.list.replaceChildren(...options(input));
  }

  form.addEventListener("focusin", ({ target }) => suggest(target));

  // Without this the editor still works, with the catalogue's suggestions alone.
  async function learnFromSessions() {
    const response = await fetch(document.getElementById("answer-fields").dataset.url);
    for (const tool of (await response.json()).tools) {
      answers.set(tool.name, tool.fields);
      shapes.set(tool.name, tool.shape);
      if (catalogue.has(tool.name)) continue;
      catalogue.set(tool.name, tool.arguments);
      document.getElementById("tools").append(new Option("", tool.name));
    }
    suggest(document.activeElement);
    document.dispatchEvent(new Event("tools-learnt"));
  }
  learnFromSessions().catch(() => {});

  // A look-up is nearly always meant to be of the same thing, which the arguments that both tools take name.
  function proposeSame(when) {
    const rows = when.querySelector(".line > .rows");
    const lookUp = catalogue.get(when.querySelector("[list=tools]").value.trim());
    if (!lookUp || rows.querySelector("li:not([data-proposed])")) return;
    rows.querySelector("ol").replaceChildren();
    for (const path of argumentsNear(when).keys()) {
      if (path.includes(".") || !Object.hasOwn(lookUp, path)) continue;
      const row = addRow(rows, "same");
      row.dataset.proposed = "yes";
      row.querySelector("[list=arguments]").value = path;
    }
  }

  // The type that the catalogue gives a value in a condition, or in one of that value's items or fields.
  function typeOf(value) {
    const condition = value.closest(".condition");
    if (!condition) return { type: value.dataset.type };
    const test = condition.querySelector("select").value;
    if (test === "regex") return { type: "string" };
    if (["min", "max"].includes(test)) return { type: "number" };
    const ofAnswer = condition.closest(".answers") && answerFieldsNear(condition).map(({ path, type }) => [path, type]);
    const types = ofAnswer ? new Map(ofAnswer) : argumentsNear(condition);
    const outer = value.parentElement.closest(".value");
    const isInner = outer && condition.contains(outer);
    const own = value.parentElement.matches(".pair") ? value.parentElement.querySelector("input").value : "0";
    let path = isInner ? `${typeOf(outer).path}.${own}` : condition.querySelector("input").value.replace(/\.\d+(?=\.|$)/g, ".0");
    if (!isInner && test === "contains" && types.get(path) === "array" && value.firstElementChild.value !== "items") path += ".0";
    return { path, type: types.get(path) };
  }

  const KINDS = { string: "text", number: "number", integer: "number", boolean: "yes", array: "items", object: "fields" };

  // The number 7 does not equal the text "7". A new value takes its kind from the schema, or else from its looks.
  // Typed text is never put out of sight, nor are rows that hold something.
  function guessKind(value) {
    const [kind, text] = value.children;
    const inRows = [...value.querySelectorAll(":scope li :is(textarea, [list])")].some((field) => field.value);
    if (kind.dataset.chosen || text.defaultValue || inRows || (!kind.dataset.guessed && !["text", "number"].includes(kind.value))) return;
    const { path, type } = typeOf(value);
    const looks = /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text.value) ? "number" : "text";
    const wanted = KINDS[type] ?? looks;
    const next = text.value && !["text", "number"].includes(wanted) ? looks : wanted;
    if (next === kind.value) return;
    Object.assign(kind, { value: next }).dataset.guessed = "yes";
    if (next === "items" || next === "fields") startRows(value.querySelector(`:scope > [data-for=${next}] > .rows`), next, path);
  }

  // A list starts with one item, and a group with the fields that its schema names.
  function startRows(rows, kind, path) {
    rows.querySelector("ol").replaceChildren();
    if (kind === "items") return guessKind(addRow(rows, "item").querySelector(".value"));
    for (const inner of argumentsNear(rows).keys()) {
      const name = inner.slice(path.length + 1);
      if (!inner.startsWith(`${path}.`) || name.includes(".")) continue;
      const row = addRow(rows, "field");
      row.querySelector(".pair > input").value = name;
      guessKind(row.querySelector(".value"));
    }
  }

  // Why the server refused a field, beside that field.
  document.addEventListener("fields-checked", ({ detail }) => {
    for (const old of form.querySelectorAll(".fault")) old.remove();
    for (const field of form.querySelectorAll("[aria-invalid]")) for (const name of ["aria-invalid", "aria-describedby"]) field.removeAttribute(name);
    for (const [at, [name, cause]] of detail.faults.entries()) {
      const within = [...form.elements].filter((field) => field.type !== "hidden" && `${field.name}.`.startsWith(`${name}.`));
      if (!within.length) continue;
      for (let fold = within[0].closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
      const field = within.find((one) => one.offsetParent && [`${name}.text`, `${name}.value.text`].includes(one.name)) ?? within[0];
      field.setAttribute("aria-invalid", "true");
      field.setAttribute("aria-describedby", `fault-${at}`);
      const fault = Object.assign(document.createElement("small"), { id: `fault-${at}`, className: "fault is-error", textContent: cause });
      (field.parentElement.matches(".line") ? field.parentElement.querySelector(":scope > :is(.rows, [data-for])") : null)?.before(fault);
      if (!fault.isConnected) field.parentElement.append(fault);
    }
  });

  // The picker only writes into the box beside it, and keeps the zone that is there.
  function pickMoment(picker) {
    const typed = picker.parentElement.firstElementChild;
    if (!picker.value) return;
    const [day, clock] = picker.value.split("T");
    const inWords = new Date(`${day}T00:00Z`).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
    const zone = typed.value.match(/:\d\d(?:\s*[ap]m)?\s*((?![ap]m)[a-z+-].*)$/i)?.[1] ?? "";
    typed.value = `${inWords}, ${clock} ${zone}`.trim();
  }

  form.addEventListener("input", ({ target }) => {
    if (target.matches(".moment > [type=datetime-local]")) pickMoment(target);
    else if (target.matches(".moment > input")) target.parentElement.querySelector("[type=datetime-local]").value = "";
    if (target.matches(".value > select")) target.dataset.chosen = "yes";
    if (target.matches(".when [list=tools]")) proposeSame(target.closest(".when"));
    if (target.matches("[data-proposed] > input")) delete target.parentElement.dataset.proposed;
    (target.closest(".condition") ?? target.closest("li"))?.querySelectorAll(".value").forEach(guessKind);
  });

  form.addEventListener("change", ({ target }) => {
    const file = target.files?.[0];
    if (!file) return;
    const reader = new FileReader();
    reader.onload = () => {
      const base64 = reader.result.slice(reader.result.indexOf(",") + 1);
      const values = { file: file.name, media_type: file.type || "application/octet-stream", encoding: "base64", body: base64 };
      for (const [part, value] of Object.entries(values)) target.closest(".attachment").querySelector(`[name$=".${part}"]`).value = value;
      changed();
    };
    reader.readAsDataURL(file);
  });

  // Warnings may push this fold to the foot of the side panel, and it lists sessions only once it is in view.
  document.addEventListener("toggle", ({ target }) => target.matches("#pins[open]") && target.scrollIntoView({ block: "nearest" }), true);

  // For editor-results.js.
  window.editorRows = { addRow, guessKind, changed, shapes };
})();
