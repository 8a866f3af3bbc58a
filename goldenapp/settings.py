"""Django's and Celery's settings. Everything that an operator may change comes from the environment."""

from pathlib import Path
from urllib.parse import urlsplit

import environ

from goldenapp.environment import (
    DEFAULT_DATA_DIR,
    check_network,
    count,
    database,
    flag,
    folder,
    kept_secret,
    long_secret,
    port_range,
    rate,
    redis_tls,
    require,
    seconds,
    setting,
    url_of,
    words,
)
from triage.clients.network import private_ca

_PACKAGE = Path(__file__).resolve().parent
#: A wheel carries templates and static files inside the package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DATA_DIR = setting("GOLDEN_DATA_DIR", DEFAULT_DATA_DIR, folder)
SECRET_KEY = setting("GOLDEN_SECRET_KEY", "", long_secret) or kept_secret(DATA_DIR)
DEBUG = setting("GOLDEN_DEBUG", "false", flag)
#: Not for operators: `goldenapp serve` sets it from `--demo`, whatever the environment held.
DEMO = setting("GOLDEN_DEMO", "false", flag)

PUBLIC_URL = setting("GOLDEN_URL", "", url_of("https", "http"))
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *setting("GOLDEN_ALLOWED_HOSTS", "", words)]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https://")
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
#: HSTS for subdomains, and preloading, bind hosts that are not ours to decide for.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
RATE_LIMIT = setting("GOLDEN_RATE_LIMIT", "30000/minute", rate)

check_network()

OIDC_ISSUER = setting("GOLDEN_OIDC_ISSUER", "", url_of("https", "http"))
OIDC_CLIENT_ID = setting("GOLDEN_OIDC_CLIENT_ID", "", str)
OIDC_CLIENT_SECRET = setting("GOLDEN_OIDC_CLIENT_SECRET", "", str)
if OIDC_ISSUER:
    require("GOLDEN_OIDC_CLIENT_ID", "GOLDEN_OIDC_CLIENT_SECRET", because="GOLDEN_OIDC_ISSUER")

DATABASES = {"default": database(setting("DATABASE_URL", "", url_of("postgres", "postgresql", "sqlite")), DATA_DIR)}
DATABASE_TIMEOUT = setting("GOLDEN_DATABASE_TIMEOUT", "20", seconds)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = setting("REDIS_URL", "", url_of("redis", "rediss"))
REDIS_PREFIX = setting("GOLDEN_REDIS_PREFIX", "", str)
REDIS_TLS = redis_tls(REDIS_URL, private_ca())
CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_BROKER_USE_SSL = REDIS_TLS
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"socket_connect_timeout": 2, "socket_timeout": 2, "max_retries": 0, "global_keyprefix": REDIS_PREFIX}
    if REDIS_URL
    else {"polling_interval": 0.05}
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# A worker serves both unless it is given --queues.
CELERY_TASK_QUEUES = {name: {"exchange": name, "routing_key": name} for name in ("celery", "runs")}
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_CONCURRENCY = 4
CELERY_BEAT_SCHEDULER = "goldenapp.celery:InProcessScheduler"

WORKER_TRIALS = setting("GOLDEN_WORKER_TRIALS", "256", count)
TOOLS_HOST = setting("GOLDEN_TOOLS_HOST", "127.0.0.1", str)
TOOLS_PORTS = setting("GOLDEN_TOOLS_PORTS", "0", port_range)
TOOLS_URL = setting("GOLDEN_TOOLS_URL", "http://127.0.0.1:{port}", url_of("http", "https"))

#: With no mail server, nothing is sent by e-mail.
EMAIL_URL = setting("GOLDEN_EMAIL_URL", "", url_of("smtp", "smtp+tls", "smtp+ssl"))
if EMAIL_URL:
    require("GOLDEN_URL", because="GOLDEN_EMAIL_URL")
    _mail = environ.Env.email_url_config(EMAIL_URL)
    EMAIL_BACKEND = "goldenapp.mail.EmailBackend" if private_ca() else "django.core.mail.backends.smtp.EmailBackend"
    EMAIL_HOST = _mail["EMAIL_HOST"]
    EMAIL_PORT = _mail["EMAIL_PORT"]
    EMAIL_HOST_USER = _mail["EMAIL_HOST_USER"]
    EMAIL_HOST_PASSWORD = _mail["EMAIL_HOST_PASSWORD"]
    EMAIL_USE_TLS = _mail.get("EMAIL_USE_TLS", False)
    EMAIL_USE_SSL = _mail.get("EMAIL_USE_SSL", False)
    EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = setting("GOLDEN_EMAIL_FROM", "golden@localhost", str)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "django_htmx",
    "template_partials",
    "ninja",
    "goldenapp",
    "triage",
]
MIDDLEWARE = [
    "triage.views.middleware.behind_proxy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "triage.views.middleware.guard",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "goldenapp.urls"
WSGI_APPLICATION = "goldenapp.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "triage.views.context.project_context",
            ],
            # The name under which this library was released.
            "libraries": {"findings": "triage.templatetags.reviewer_findings"},
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "template_partials.templatetags.partials",
                "triage.templatetags.common",
                "triage.templatetags.posting",
            ],
        },
    }
]
FORM_RENDERER = "triage.forms.base.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "triage.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_NAME = "golden_session"
CSRF_COOKIE_NAME = "golden_csrf"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
#: An upload stays in memory, or else waits encrypted: it may hold personal data.
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "triage.forms.uploads.SealedUploadHandler",
]
FILE_UPLOAD_MAX_MEMORY_SIZE = DATA_UPLOAD_MAX_MEMORY_SIZE + 1024 * 1024

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
