"""Finding a project's screens and lists, for the tests and benchmarks that must cover them all."""

import html
import re
from urllib.parse import urljoin, urlsplit

from django.urls import resolve

from triage.api.root import api


def screens_of(person):
    """One address for each route that a link, or a page's own request, leads to."""
    found, waiting = {}, [person.member.project.get_absolute_url()]
    while waiting:
        address = waiting.pop(0)
        route = resolve(urlsplit(address).path).route
        if route in found or route.startswith("api/"):
            continue
        response = person.web.get(address, follow=True)
        assert response.status_code in (200, 204), address
        found[route] = address if "text/html" in response.get("Content-Type", "") and response.content else None
        links = re.findall(r'(?:<a [^>]*href|hx-get)="([/?][^"]*)"', response.text) if found[route] else []
        waiting += [urljoin(address, html.unescape(link)) for link in links]
    return {route: address for route, address in found.items() if address}


def lists_of(person):
    """The API's paged lists, for the project and for its oldest case."""
    project = person.member.project
    paths = {
        path: path.replace("{slug}", project.slug).replace("{case_id}", project.cases.earliest("id").key)
        for path, methods in api.get_openapi_schema()["paths"].items()
        if any(parameter["name"] == "limit" for parameter in methods.get("get", {}).get("parameters", ()))
    }
    return {path: address for path, address in paths.items() if "{" not in address}
