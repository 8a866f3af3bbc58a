// Shows how much of a file has been sent.
document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress[data-upload]");
  if (bar && detail.lengthComputable) Object.assign(bar, { hidden: false, value: detail.loaded / detail.total });
});
document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!detail.successful) target.querySelector("progress[data-upload]")?.setAttribute("hidden", "");
});
