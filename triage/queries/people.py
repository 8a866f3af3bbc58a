from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.tokens import default_token_generator
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils.crypto import salted_hmac

from triage.models.people import Member, User
from triage.models.projects import Project
from triage.models.tokens import ApiToken, Scope, hash_token
from triage.queries.lookup import one


def memberships_of(user: User) -> QuerySet[Member]:
    return user.memberships.select_related("project").order_by("project__name")


def usernames_like(typed: str) -> list[str]:
    """Those that are the same but for letter case. SQLite folds only ASCII, so the comparing is done here."""
    names = User.objects.values_list("username", flat=True)
    return [name for name in names if name.casefold() == typed.casefold()]


def ended_access(user: User, slug: str | None = None) -> str:
    """What to tell someone who was deactivated, in one project or in any; "" if they were not."""
    ended = Member.everyone.filter(user=user, is_active=False)
    if slug is not None:
        ended = ended.filter(project__slug=slug)
    names = ", ".join(ended.order_by("project__name").values_list("project__name", flat=True))
    if not names:
        return ""
    return f"Your access to {names} has ended: an admin deactivated you. An admin there can reactivate you."


def membership(user: User, slug: str) -> Member:
    """To an outsider, a project does not exist."""
    everywhere = list(memberships_of(user))
    if (member := next((one for one in everywhere if one.project.slug == slug), None)) is None:
        raise Http404(ended_access(user, slug) or f'There is no project "{slug}".')
    member.everywhere = everywhere
    return member


def members_of(project: Project) -> QuerySet[Member]:
    return project.members.select_related("user").order_by("user__username")


def everyone_in(project: Project) -> QuerySet[Member]:
    """The deactivated too."""
    return Member.everyone.filter(project=project).select_related("user").order_by("-is_active", "user__username")


def member_named(project: Project, username: str) -> Member:
    return one(members_of(project), f'member "{username}" in this project', user__username=username)


def live_token(secret: str) -> ApiToken | None:
    tokens = ApiToken.objects.filter(hashed=hash_token(secret), revoked_at=None, member__is_active=True)
    if token := tokens.select_related("member__project", "member__user").first():
        token.member.limited = token.scope != Scope.FULL
    return token


def owner_was_deactivated(secret: str) -> bool:
    return ApiToken.objects.filter(hashed=hash_token(secret), member__is_active=False).exists()


def tokens_visible_to(member: Member) -> QuerySet[ApiToken]:
    """Their own; to an admin, the project's."""
    tokens = ApiToken.objects.filter(member__project=member.project, revoked_at=None)
    return (tokens if member.is_admin else tokens.filter(member=member)).select_related("member__user").order_by("-id")


def setup_path() -> str | None:
    """The link that makes the first admin. It exists only until someone has a password."""
    if User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
        return None
    return reverse("setup", args=[salted_hmac("golden.setup", "", algorithm="sha256").hexdigest()[:32]])


def password_path(user: User) -> str:
    """A link to choose a password. It stops working once used."""
    return reverse("choose_password", args=[user.pk, default_token_generator.make_token(user)])


def demo_members() -> QuerySet[Member]:
    return Member.objects.filter(user__is_demo=True, project__slug="demo").select_related("user").order_by("id")
