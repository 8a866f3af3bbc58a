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
