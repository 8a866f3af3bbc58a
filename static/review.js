// Ticking cases: the box that ticks them all, the count of those ticked, and ticks that last from page to page.

const pickBoxes = () => [...document.querySelectorAll("[name=picks][type=checkbox]")];
const keepingForm = () => document.querySelector("[data-keeps-picks]");
const picksElsewhere = () => [...document.querySelectorAll("[name=picks][type=hidden]")];

// Ticks that were made on other pages are sent as hidden fields. Each names the version that was read.
function restorePicks() {
  const form = keepingForm();
  if (!form) return;
  const kept = new Set(JSON.parse(sessionStorage.getItem(form.dataset.keepsPicks) ?? "[]"));
  const caseOf = (value) => value.split(":")[0];
  const here = new Set(pickBoxes().map((box) => caseOf(box.value)));
  for (const box of pickBoxes()) box.checked = kept.has(box.value);
  for (const field of picksElsewhere()) field.remove();
  for (const value of kept) {
    if (here.has(caseOf(value))) continue;
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "picks", value }));
  }
}

function keepPicks() {
  const form = keepingForm();
  if (!form) return;
  const picks = [...picksElsewhere(), ...pickBoxes().filter((box) => box.checked)];
  sessionStorage.setItem(form.dataset.keepsPicks, JSON.stringify(picks.map((pick) => pick.value)));
}

function countPicks() {
  const picks = pickBoxes();
  const elsewhere = picksElsewhere().length;
  const ticked = picks.filter((pick) => pick.checked).length;
  const all = document.querySelector("[data-pick-all]");
  const matching = document.querySelector("[name=matching]");
  if (!all) return;
  all.checked = ticked > 0 && ticked === picks.length;
  all.indeterminate = ticked > 0 && !all.checked;
  if (matching) {
    matching.checked &&= all.checked;
    matching.closest("label").hidden = !all.checked;
  }
  const chosen = matching?.checked ? matching.value : ticked + elsewhere;
  for (const count of document.querySelectorAll("[data-picked]")) count.textContent = chosen;
  for (const count of document.querySelectorAll("[data-picked-elsewhere]")) {
    count.textContent = elsewhere;
    count.closest("button").hidden = !elsewhere;
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-pick-all]")) {
    for (const pick of pickBoxes()) pick.checked = target.checked;
  }
  keepPicks();
  countPicks();
});
document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-drop-elsewhere]")) return;
  for (const field of picksElsewhere()) field.remove();
  keepPicks();
  countPicks();
});
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const key = detail.elt.dataset.keepsPicks;
  if (key && detail.xhr.getResponseHeader("HX-Redirect")) sessionStorage.removeItem(key);
});
document.addEventListener("htmx:load", countPicks);
restorePicks();
countPicks();

// Opening a check's comment box puts the cursor in it.
document.addEventListener("toggle", ({ target }) => target.matches(".thread details[open]") && target.querySelector("textarea").focus(), true);
