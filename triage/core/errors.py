"""The errors that every layer shares. Their text is written for the person who will read it."""


class Refusal(Exception):
    """Something a user asked for cannot be done; the message says why and what to do."""

    #: The HTTP status that stands for it.
    status = 422


class InvalidInput(Refusal, ValueError):
    """The input is wrong in itself. Each problem names its place and cause."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems

    def at(self, place: str) -> "InvalidInput":
        return InvalidInput(*(f"{place}: {problem}" for problem in self.problems))


class Conflict(Refusal):
    """The request is well formed, but stale or against a rule."""

    status = 409


class Forbidden(Refusal):
    """This person may not do this."""

    status = 403


class TooLarge(Refusal):
    """The input is past a stated limit."""

    status = 413
