// Ticking cases: the box that ticks them all, and the count of those ticked.

function countPicks() {
  const picks = [...document.querySelectorAll("[name=picks]")];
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
  for (const count of document.querySelectorAll("[data-picked]")) count.textContent = matching?.checked ? matching.value : ticked;
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-pick-all]")) {
    for (const pick of document.querySelectorAll("[name=picks]")) pick.checked = target.checked;
  }
  countPicks();
});
document.addEventListener("htmx:load", countPicks);

// Opening a check's comment box puts the cursor in it.
document.addEventListener("toggle", ({ target }) => target.matches(".thread details[open]") && target.querySelector("textarea").focus(), true);
