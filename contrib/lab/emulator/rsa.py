"""Just enough RSA to check the signature of a JWT."""

import base64
import hashlib
import re

from .model.tokens import PublicKey

_SEQUENCE, _BIT_STRING, _INTEGER = 0x30, 0x03, 0x02
_SHA256_PREFIX = bytes.fromhex("3031300d060960864801650304020105000420")  # RFC 8017, 9.2


def _element(der: bytes, tag: int) -> tuple[bytes, bytes]:
    """The content of the first element, and what follows it."""
    if len(der) < 2 or der[0] != tag:
        raise ValueError("it is not an RSA key")
    start, length = 2, der[1]
    if length & 0x80:
        start += length & 0x7F
        length = int.from_bytes(der[2:start], "big")
    end = start + length
    return der[start:end], der[end:]


def read_public_key(pem: str) -> PublicKey:
    """Raises ValueError unless this is what `openssl pkey -pubout` writes."""
    match = re.search(r"-----BEGIN PUBLIC KEY-----(.*)-----END", pem, re.DOTALL)
    if not match:
        raise ValueError("it has no line BEGIN PUBLIC KEY")
    info, _ = _element(base64.b64decode(match[1]), _SEQUENCE)
    _, after_algorithm = _element(info, _SEQUENCE)
    bits, _ = _element(after_algorithm, _BIT_STRING)
    numbers, _ = _element(bits[1:], _SEQUENCE)
    modulus, rest = _element(numbers, _INTEGER)
    exponent, _ = _element(rest, _INTEGER)
    return PublicKey(int.from_bytes(modulus, "big"), int.from_bytes(exponent, "big"))


def has_signed(key: PublicKey, message: bytes, signature: bytes) -> bool:
    """With RS256."""
    size = (key.modulus.bit_length() + 7) // 8
    digest = b"\0" + _SHA256_PREFIX + hashlib.sha256(message).digest()
    opened = pow(int.from_bytes(signature, "big"), key.exponent, key.modulus)
    padded = b"\0\1" + digest.rjust(size - 2, b"\xff")
    return len(signature) == size and opened == int.from_bytes(padded, "big")
