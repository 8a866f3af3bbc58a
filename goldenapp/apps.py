from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import pre_migrate

from goldenapp.database_limits import lift_time_limits, limit_time


class GoldenConfig(AppConfig):
    name = "goldenapp"

    def ready(self) -> None:
        """Actions send jobs through Celery's default app, so ours must exist in every Django process."""
        import_module("goldenapp.celery")
        connection_created.connect(limit_time)
        pre_migrate.connect(lift_time_limits)
