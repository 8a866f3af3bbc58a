// A tool's result starts as fields, under the names that the tool is known to return. Fields typed as text are pointed out.
(() => {
  const form = document.getElementById("editor");
  const { addRow, guessKind, changed, shapes } = window.editorRows;
  const rowsOf = (value, kind) => value.querySelector(`:scope > [data-for=${kind}] > .rows`);

  function hasNothingTyped(value) {
    const chosen = [...value.querySelectorAll("select")].some((kind) => kind.dataset.chosen || ["yes", "no", "nothing"].includes(kind.value));
    const typed = [...value.querySelectorAll("textarea, .pair > input:not([type=hidden])")].some((box) => box.value !== (box.dataset.offered ?? ""));
    const stored = [...value.querySelectorAll("li > input:first-child")].some((row) => !row.value.includes(":n"));
    return !chosen && !typed && !stored;
  }

  function focusValue(row) {
    [...row.querySelectorAll("textarea, .pair > input:not([data-offered])")].find((box) => box.offsetParent)?.focus();
  }

  function addField(rows, name) {
    const row = addRow(rows, "field");
    row.querySelector(".pair > input").value = name;
    return row;
  }

  function shapeRow(row) {
    const { shape } = row.closest(".rows").dataset;
    if (shape) shapeValue(row.querySelector(".value"), JSON.parse(shape), 1);
  }

  function shapeValue(value, shape, depth) {
    const kind = value.firstElementChild;
    for (const old of [rowsOf(value, "fields"), rowsOf(value, "items")]) {
      old.querySelector("ol").replaceChildren();
      delete old.dataset.shape;
    }
    kind.value = { keyed: "fields", list: "items", yes_no: "text", number: depth ? "number" : "text" }[shape.kind] ?? shape.kind;
    value.dataset.type = { text: "string", number: depth ? "number" : "" }[shape.kind] ?? "";
    if (shape.kind === "yes_no" && depth) kind.prepend(new Option("Yes or no?", "", true, true));
    // An inner list gets its rows only when asked, since they would bury the fields that matter.
    const rows = rowsOf(value, shape.kind === "list" ? "items" : "fields");
    if (shape.item) rows.dataset.shape = JSON.stringify(shape.item);
    if (!depth && ["list", "keyed"].includes(shape.kind)) shapeRow(addRow(rows, shape.kind === "list" ? "item" : "field"));
    if (depth > 2) return;
    for (const [name, inner] of Object.entries(shape.fields ?? {}).slice(0, 24)) {
      const row = addField(rowsOf(value, "fields"), name);
      const [key, own] = row.querySelector(".pair").children;
      Object.assign(key, { ariaLabel: "Known field" }).dataset.offered = name;
      row.append(Object.assign(document.createElement("input"), { type: "hidden", name: key.name.replace(/key$/, "offered"), value: name }));
      [own.children[0].ariaLabel, own.children[1].ariaLabel] = [`Kind of ${name}`, name];
      shapeValue(own, inner, depth + 1);
    }
  }

  // The same question as `reads_as_fields` in typed_values.py.
  const NAME = /["'“]?([\p{L}_][\p{L}\d_-]*(?: [\p{L}_][\p{L}\d_-]*){0,2})["'”]? *[:=](?!\/\/) */u.source;
  const SENTENCE = /^[^\n:=]*[:=](?: +[^\s:=]+){3,}[.!?]\s*$/;

  function readsAsFields(text) {
    try {
      JSON.parse(text);
      return false;
    } catch {
      return new RegExp(`^\\s*\\{?\\s*${NAME}\\S`, "u").test(text) && !SENTENCE.test(text) && !/^\W*error\b/i.test(text);
    }
  }

  // Each name and its value. What begins with no name belongs to the value before it, so nothing is dropped.
  function pairsIn(text) {
    const [, ...parts] = text.trim().replace(/^\{([^]*)\}$/, "$1").split(new RegExp(`(?:^\\{?|[,;\\n])\\s*${NAME}`, "u"));
    return parts.flatMap((name, at) => (at % 2 ? [] : [[name, parts[at + 1].trim().replace(/,$/, "")]]));
  }

  // To an agent's code the text "false" is true.
  function takeConstant(value) {
    const [kind, text] = value.children;
    const constant = new Map([["true", "yes"], ["false", "no"], ["null", "nothing"]]).get(text.value.trim().toLowerCase());
    if (!constant || kind.dataset.chosen || text.defaultValue || value.dataset.type) return;
    [kind.value, text.value] = [constant, ""];
    changed();
  }

  function turnIntoFields(box) {
    const isName = box.matches(".pair > input");
    const rows = isName ? box.closest(".rows") : rowsOf(box.parentElement, "fields");
    const pairs = pairsIn(box.value);
    if (isName) box.closest("li").remove();
    else [box.value, box.previousElementSibling.value] = ["", "fields"];
    for (const [name, typed] of pairs) {
      const offered = [...rows.querySelectorAll(":scope > ol > li > .pair > [data-offered]")].find((key) => key.value === name);
      const value = offered && hasNothingTyped(offered.nextElementSibling) ? offered.nextElementSibling : addField(rows, name).querySelector(".value");
      const [kind, text] = value.children;
      const bare = typed.replace(/^["'“]([^]*)["'”]$/, "$1");
      [kind.value, text.value] = ["text", bare];
      if (bare !== typed) kind.dataset.chosen = "yes";
      guessKind(value);
      takeConstant(value);
      (text.offsetParent ? text : kind).focus();
    }
  }

  function reviewResult(result) {
    const value = [...result.querySelectorAll(".value")].find((one) => /\.(value|result)\.kind$/.test(one.firstElementChild.name));
    const tool = result.dataset.result || result.querySelector("[list=tools]").value.trim();
    const fails = ["error", "failed"].includes(result.querySelector("[name$='.answer'], [name$='.outcome']")?.value);
    const shape = fails ? { kind: "text" } : shapes.get(tool);
    const shapedAs = JSON.stringify(shape ?? null);
    const isBlank = hasNothingTyped(value);
    // A stored answer may be empty on purpose, so its kind is never changed.
    const isNew = result.dataset.result || /\.n\d/.test(value.firstElementChild.name) || result.querySelector("[name$='.plain']");
    const staysFields = value.firstElementChild.value === "fields" && (shape?.kind ?? "fields") === "fields";
    if (isBlank && value.dataset.shapedAs !== shapedAs && (isNew || staysFields)) {
      value.dataset.shapedAs = shapedAs;
      shapeValue(value, shape ?? { kind: "keyed" }, 0);
    }
    const advice = result.querySelector("[data-if-unanswered]");
    if (advice) advice.hidden = fails || !isBlank || !value.dataset.shapedAs || value.firstElementChild.value === "text";

    const isText = value.firstElementChild.value === "text";
    const names = [...value.querySelectorAll(".pair > input:not([type=hidden])")].filter((key) => hasNothingTyped(key.parentElement.querySelector(".value")));
    const box = !fails && (isText ? [value.children[1]] : names).find((one) => readsAsFields(one.value));
    const notice = result.querySelector(".as-text");
    if (box && notice?.parentElement === box.parentElement) return;
    notice?.remove();
    if (box) box.parentElement.append(document.getElementById("fields-as-text").content.firstElementChild.cloneNode(true));
  }

  function reviewResults() {
    form.querySelectorAll("[data-result]").forEach(reviewResult);
  }

  // Fixtures arrive by a button, by unfolding, and with each redrawing of the form.
  new MutationObserver((changes) => {
    const arrived = changes.flatMap(({ addedNodes }) => [...addedNodes]);
    if (arrived.some((node) => node.matches?.("[data-result], :has([data-result])"))) reviewResults();
  }).observe(form, { childList: true, subtree: true });
  reviewResults();

  form.addEventListener("click", ({ target }) => {
    if (target.matches("[data-result] [data-add]")) {
      const row = target.closest(".rows").querySelector("ol").lastElementChild;
      shapeRow(row);
      if (!row.contains(document.activeElement) || !document.activeElement.offsetParent) focusValue(row);
    }
    if (!target.matches("[data-into-fields]")) return;
    const result = target.closest("[data-result]");
    turnIntoFields(target.closest(".as-text").parentElement.querySelector(":scope > :is(input, textarea)"));
    reviewResult(result);
    changed();
  });

  form.addEventListener("input", ({ target }) => {
    const result = target.closest("[data-result]");
    if (result) reviewResult(result);
  });
  form.addEventListener("change", ({ target }) => {
    if (target.matches("[data-result] .pair > .value > textarea")) takeConstant(target.parentElement);
  });
  // The proof offers this for a call that nothing answers.
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-fixture-for]")) return;
    const rows = form.querySelector("[data-name='case.fixtures']");
    rows.closest("details").open = true;
    const row = addRow(rows, "fixture");
    row.querySelector("[list=tools]").value = target.dataset.fixtureFor;
    reviewResults();
    focusValue(row);
    changed();
  });
  document.addEventListener("tools-learnt", reviewResults);
})();
