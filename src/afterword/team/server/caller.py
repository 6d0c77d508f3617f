"""Who is making a request."""

from afterword.team.protocol import Identity


class Caller(Identity):
    """A member, and the token that they came with."""

    token_id: int
