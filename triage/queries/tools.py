from triage.core.catalogue import Catalogue, catalogue_of
from triage.models.projects import Project


def project_catalogue(project: Project) -> Catalogue:
    return catalogue_of(tool.to_core() for tool in project.tools.order_by("name"))
