"""Where Golden may call, and how. Nothing here connects."""
