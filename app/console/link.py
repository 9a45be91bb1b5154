"""The link with which `evidence up` opens the console, signed in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evidence_ledger.app.folder import write_private
from evidence_ledger.app.web.tokens import Tokens

_TOKEN_NAME = "the link of evidence up"


@contextmanager
def console_link(url: str, tokens: Tokens, tenant: str, folder: Path, *, may_be_logged: bool) -> Iterator[str]:
    """It reads one tenant, and works until the `with` ends.

    The secret is in the fragment, which a browser sends to no server. Where the link itself may end up in a log, it
    names a private file that forwards there.
    """
    for left in tokens.all():
        if left.name == _TOKEN_NAME and not left.revoked_at:  # by a stack that was killed
            tokens.revoke(left.id)
    token, secret = tokens.create(tenant, ["read"], _TOKEN_NAME)
    direct = f"{url}/#token={secret}"
    page = folder / "console.html"
    try:
        write_private(page, f'<!doctype html><meta http-equiv="refresh" content="0; url={direct}">\n')
        if may_be_logged:
            yield page.as_uri()
        else:
            yield direct
    finally:
        page.unlink(missing_ok=True)
        tokens.revoke(token.id)
