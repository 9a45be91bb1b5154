"""Signing checkpoints of the integrity check, and the files that hold them and their keys."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec.structs import replace

from evidence_ledger.app.text_files import read_text
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.sinks.integrity.signed_checkpoint import SignedCheckpoint


def _signed_bytes(checkpoint: SignedCheckpoint) -> bytes:
    return msgspec.json.encode(replace(checkpoint, signature=""), order="sorted")


def public_key(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def signed(checkpoint: SignedCheckpoint, key: Ed25519PrivateKey) -> SignedCheckpoint:
    named = replace(checkpoint, public_key=public_key(key))
    return replace(named, signature=key.sign(_signed_bytes(named)).hex())


def is_signed_by(checkpoint: SignedCheckpoint, key_in_hex: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key_in_hex))
        key.verify(bytes.fromhex(checkpoint.signature), _signed_bytes(checkpoint))
    except (InvalidSignature, ValueError):
        return False
    return True


def read_checkpoint(path: Path) -> SignedCheckpoint:
    try:
        return msgspec.json.decode(read_text(path), type=SignedCheckpoint)
    except ValueError as error:
        raise LedgerError(f"{path} is not a checkpoint: {error}") from None


def read_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except OSError as error:
        raise LedgerError(f"{path}: {error.strerror}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise LedgerError(f"{path} is not an Ed25519 private key in PEM form, without a password")
    return key


def make_key(path: Path) -> None:
    """For the owner's eyes only, and never over another."""
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(path, "xb", opener=lambda name, how: os.open(name, how, 0o600)) as file:
            file.write(pem)
    except OSError as error:
        raise LedgerError(f"cannot make the key {path}: {error.strerror}") from None
