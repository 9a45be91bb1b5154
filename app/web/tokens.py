"""Access tokens, in one file, so that access works while the servers are down.

The file holds hash(hash(secret)). A browser's cookie holds hash(secret), sealed: see `console.sessions`.
Secrets are 256 random bits, so a slow hash would add nothing.
"""

import fcntl
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Literal, get_args

import msgspec

from evidence_ledger.app.folder import DataFolder, write_private
from evidence_ledger.app.target import Target
from evidence_ledger.app.text_files import decode_text
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import check_id
from evidence_ledger.schemas.requests import ALL_TENANTS

Scope = Literal["emit", "read", "act", "review", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
FILE_VARIABLE = "EVIDENCE_TOKENS_FILE"


class Token(msgspec.Struct, kw_only=True):
    """One caller's tenant and scopes."""

    id: str
    name: str = ""
    tenant: str
    scopes: list[Scope]
    created_at: datetime
    revoked_at: datetime | None = None
    hash: str

    def allows(self, scope: Scope) -> bool:
        return scope in self.scopes or "admin" in self.scopes

    def shown(self) -> dict[str, object]:
        return {name: value for name, value in msgspec.structs.asdict(self).items() if name != "hash"}


def session_of(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


class Tokens:
    """Creates, finds and revokes the tokens in one file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._version: object = None
        self._valid: dict[str, Token] = {}
        self.sending_tenants = 0
        """How many tenants had a token that may emit, when a token was last looked up."""

    @classmethod
    def of(cls, data_dir: Path | None, folder: DataFolder | None = None) -> "Tokens":
        """Those of the ledger that a command means. Without --data-dir, a named file goes before any folder."""
        if data_dir is None and (named := os.environ.get(FILE_VARIABLE)):
            return cls(Path(named).expanduser().absolute())
        folder = folder or Target(data_dir).folder
        if folder is None:
            raise LedgerError(f"a deployment keeps its tokens in a file; set {FILE_VARIABLE} to its path")
        return cls(folder.path / "tokens.json")

    def all(self) -> list[Token]:
        try:
            text = decode_text(self.path.read_bytes(), str(self.path))
            return msgspec.json.decode(text.strip() or "[]", type=list[Token])
        except FileNotFoundError:
            return []
        except (OSError, ValueError) as error:
            raise LedgerError(f"cannot read the tokens in {self.path}: {error}") from None

    def find(self, secret: str) -> Token | None:
        return self._valid_now().get(session_of(session_of(secret)))

    def find_by_id(self, token_id: str) -> Token | None:
        return next((token for token in self._valid_now().values() if token.id == token_id), None)

    def _valid_now(self) -> dict[str, Token]:
        """Looks at the file each time, so a revocation holds from the next request on."""
        version = self._file_version()
        if version != self._version:
            self._valid = {token.hash: token for token in self.all() if not token.revoked_at}
            self.sending_tenants = len({token.tenant for token in self._valid.values() if token.allows("emit")})
            self._version = version
        return self._valid

    def _file_version(self) -> object:
        try:
            status = self.path.stat()
        except OSError as error:
            return error.errno
        return status.st_ino, status.st_ctime_ns, status.st_size

    def create(self, tenant: str, scopes: Iterable[Scope], name: str = "") -> tuple[Token, str]:
        """The token and its secret, which is kept nowhere."""
        check_id("tenant", tenant)
        if tenant == ALL_TENANTS:
            raise LedgerError(f"a token is for one tenant, and {ALL_TENANTS} is not one")
        secret = f"evl_{secrets.token_hex(32)}"
        token = Token(
            id=secrets.token_hex(6),
            name=name,
            tenant=tenant,
            scopes=sorted(set(scopes), key=SCOPES.index),
            created_at=_now(),
            hash=session_of(session_of(secret)),
        )
        with self._editing() as tokens:
            tokens.append(token)
        return token, secret

    def revoke(self, token_id: str) -> Token:
        """The record stays, because ledgered requests name it (S4)."""
        with self._editing() as tokens:
            token = next((each for each in tokens if each.id == token_id), None)
            if token is None:  # what was given is not repeated: it may be a secret
                raise LedgerError("no token has that id; `evidence token list` shows the ids")
            token.revoked_at = token.revoked_at or _now()
        return token

    @contextmanager
    def _editing(self) -> Iterator[list[Token]]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.with_name(f"{self.path.name}.lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                tokens = self.all()
                yield tokens
                write_private(self.path, msgspec.json.format(msgspec.json.encode(tokens)).decode() + "\n")
        except OSError as error:
            raise LedgerError(f"cannot write the tokens to {self.path}: {error.strerror}") from None
        except UnicodeError:
            raise LedgerError("a token's tenant and name must be Unicode text") from None


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
