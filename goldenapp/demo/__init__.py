"""The demo: a scripted shop-support agent, and a project filled by really running it."""
