// The editor's rows: adding, removing and reordering them, and completing them from the tool catalogue.
(() => {
  const form = document.getElementById("editor");
  const undo = document.getElementById("undo");
  const catalogue = new Map(Object.entries(JSON.parse(document.getElementById("catalogue").textContent)));
  const changed = () => form.dispatchEvent(new Event("input"));
  let added = 0;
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
    row.querySelector("input:not([type=hidden]), textarea")?.focus();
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
    if (target.matches("[data-add]")) return addRow(target.closest(".rows"), target.dataset.add);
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

  form.addEventListener("focusin", ({ target }) => {
    if (!target.matches("[list=arguments]")) return;
    target.list.replaceChildren(...[...argumentsNear(target).keys()].map((path) => new Option("", path)));
  });

  // The number 7 does not equal the text "7". A new value takes its kind from the schema, or else from its looks.
  function guessKind(value) {
    const [kind, text] = value.children;
    const condition = value.closest(".condition");
    if (kind.dataset.chosen || text.defaultValue || !["text", "number"].includes(kind.value)) return;
    const test = condition?.querySelector("select").value;
    const ownValue = condition && !value.closest(".pair");
    const type = ownValue && argumentsNear(value).get(condition.querySelector("input").value);
    const wantsText = test === "regex" || (type === "string" && !["min", "max"].includes(test));
    kind.value = !wantsText && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text.value) ? "number" : "text";
    if (type === "boolean" && !text.value) kind.value = "yes";
  }

  form.addEventListener("input", ({ target }) => {
    if (target.matches(".value > select")) target.dataset.chosen = "yes";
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
})();
