import os
import warnings

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "goldenapp.settings")
# Static files are served from where they are, so there is no collected folder to find.
warnings.filterwarnings("ignore", message="No directory at")

application = get_wsgi_application()
