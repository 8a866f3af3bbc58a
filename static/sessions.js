// A session's page: marks the stand-ins, and offers to redact whatever is selected.

function markStandIns() {
  const standIns = [...document.querySelectorAll("[data-stand-in]")].map((one) => one.textContent);
  if (!standIns.length || !CSS.highlights) return;
  const escaped = standIns.sort((a, b) => b.length - a.length).map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(?<![a-z0-9])(?:${escaped.join("|")})(?![a-z0-9])`, "gi");
  const marks = new Highlight();
  for (const part of document.querySelectorAll("[data-redactable]")) {
    const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (const match of texts.currentNode.data.matchAll(pattern)) {
        const [node, start] = [texts.currentNode, match.index];
        marks.add(new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: start + match[0].length }));
      }
    }
  }
  CSS.highlights.set("stand-in", marks);
}
markStandIns();

const offer = document.querySelector(".selection-action");
// Pressing the button must not clear the selection, which would hide the button before the click.
offer?.addEventListener("mousedown", (event) => event.preventDefault());
document.addEventListener("selectionchange", () => {
  if (!offer) return;
  const selection = getSelection();
  const text = selection.toString().trim();
  const inside = selection.anchorNode?.parentElement?.closest("[data-redactable]");
  offer.hidden = !(text && inside && text.length <= 500);
  if (offer.hidden) return;
  offer.form.elements.text.value = text;
  offer.textContent = `Redact “${text.length > 30 ? `${text.slice(0, 30)}…` : text}”`;
});
