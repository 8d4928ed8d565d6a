"""Who signs a label: the user's own certificate, or one that is made for a single job and then forgotten."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from facedouble.errors import InputError

# With no time stamp, a label holds only while its certificate does. The dates are fixed, and wide, so that they say
# nothing about when a job ran and no reader's clock falls outside them.
VALID_FROM = datetime(2020, 1, 1, tzinfo=UTC)
VALID_UNTIL = datetime(2120, 1, 1, tzinfo=UTC)
CURVE_ALGORITHMS = {"secp256r1": "es256", "secp384r1": "es384", "secp521r1": "es512"}


@dataclass(frozen=True)
class Credentials:
    algorithm: str  # as C2PA names it
    chain: bytes  # PEM, the signer's certificate first
    key: bytes = field(repr=False)  # PEM, PKCS #8


def user_credentials() -> Credentials | None:
    """Those that FACEDOUBLE_CERTIFICATE and FACEDOUBLE_KEY name, or None if neither is set."""
    chain_file, key_file = os.environ.get("FACEDOUBLE_CERTIFICATE"), os.environ.get("FACEDOUBLE_KEY")
    if not chain_file and not key_file:
        return None
    if not chain_file or not key_file:
        raise InputError("Only one of FACEDOUBLE_CERTIFICATE and FACEDOUBLE_KEY is set; set both, or neither")
    try:
        chain = x509.load_pem_x509_certificates(Path(chain_file).expanduser().read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{chain_file}: not a readable PEM certificate; correct FACEDOUBLE_CERTIFICATE") from error
    try:
        key = serialization.load_pem_private_key(Path(key_file).expanduser().read_bytes(), password=None)
    except (OSError, ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise InputError(f"{key_file}: not a readable PEM key without a password; correct FACEDOUBLE_KEY") from error
    if key.public_key() != chain[0].public_key():
        raise InputError(f"{key_file}: not the key of the first certificate in {chain_file}; correct FACEDOUBLE_KEY")
    return _credentials(chain, key)


def job_credentials() -> Credentials:
    """A new key, certified by an authority that is just as new, so that nothing links two jobs."""
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    certificate = (
        x509.CertificateBuilder()
        .subject_name(_name("Anonymous signer"))
        .issuer_name(_name("Single-use authority"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(VALID_FROM)
        .not_valid_after(VALID_UNTIL)
        # C2PA's certificate profile asks for each of these.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_signing_only(), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False)
        .sign(authority_key, hashes.SHA256())
    )
    return _credentials([certificate], key)


def _name(common_name: str) -> x509.Name:
    parts = {NameOID.ORGANIZATION_NAME: "facedouble", NameOID.COMMON_NAME: common_name}
    return x509.Name([x509.NameAttribute(oid, value) for oid, value in parts.items()])


def _signing_only() -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )


def _credentials(chain: list[x509.Certificate], key: PrivateKeyTypes) -> Credentials:
    pem = serialization.Encoding.PEM
    return Credentials(
        algorithm=_algorithm(key),
        chain=b"".join(certificate.public_bytes(pem) for certificate in chain),
        key=key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )


def _algorithm(key: PrivateKeyTypes) -> str:
    if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in CURVE_ALGORITHMS:
        return CURVE_ALGORITHMS[key.curve.name]
    if isinstance(key, rsa.RSAPrivateKey):
        return "ps256"
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return "ed25519"
    raise InputError("FACEDOUBLE_KEY names a kind of key that C2PA lacks; use P-256, P-384, P-521, RSA or Ed25519")
