"""Tags that put one feature's panel on another's page. Django finds them by this package's name."""
