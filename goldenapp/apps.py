from importlib import import_module

from django.apps import AppConfig


class GoldenConfig(AppConfig):
    name = "goldenapp"

    def ready(self) -> None:
        """Actions send jobs through Celery's default app, so ours must exist in every Django process."""
        import_module("goldenapp.celery")
