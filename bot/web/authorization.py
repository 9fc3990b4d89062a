"""Whether a request has a secret."""

import base64
import hmac
from hashlib import sha256

from pydantic import SecretStr


def header_has(authorization: str, secret: SecretStr) -> bool:
    """Whether this `Authorization` header has the secret, as a Bearer token or a Basic password."""
    return is_secret(_offered(authorization), secret)


def is_secret(offered: bytes, secret: SecretStr) -> bool:
    """Whether these bytes are the secret. Comparing digests keeps its length out of the time taken."""
    expected = secret.get_secret_value().encode()
    return hmac.compare_digest(sha256(offered).digest(), sha256(expected).digest())


def _offered(authorization: str) -> bytes:
    """Returns the header's secret. Werkzeug would take a Bearer token with `=` for a list of parameters."""
    scheme, _, value = authorization.encode("latin-1", "replace").strip().partition(b" ")
    if scheme.lower() == b"bearer":
        return value.strip()
    if scheme.lower() != b"basic":
        return b""
    try:
        return base64.b64decode(value.strip(), validate=True).partition(b":")[2]
    except ValueError:
        return b""
