import gc

from hypothesis import HealthCheck, settings

pytest_plugins = [
    f"tests.support.{name}"
    for name in ("shared", "people", "agents", "adapters", "processes", "commands", "demo", "browser")
]
pytest_plugins.append("tests.support.company_network")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Collecting imports every agent framework. Unless that is set aside, each full collection of garbage walks it."""
    gc.freeze()
    gc.set_threshold(20_000)
