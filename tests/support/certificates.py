"""Certificates that trustme does not make."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def old_certificates(folder):
    """A CA and a chain for 127.0.0.1 with no key identifiers, as older EKS clusters have."""
    ca_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def issue(name, subject_key, extension):
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("kubernetes", name))
        builder = x509.CertificateBuilder(issuer, subject, subject_key.public_key(), 1, now - day, now + day)
        certificate = builder.add_extension(extension, critical=False).sign(ca_key, hashes.SHA256())
        return certificate.public_bytes(serialization.Encoding.PEM)

    authority, chain = folder / "old-ca.crt", folder / "old-chain.pem"
    authority.write_bytes(issue("kubernetes", ca_key, x509.BasicConstraints(ca=True, path_length=None)))
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    chain.write_bytes(issue("kube-apiserver", key, names) + private)
    return authority, chain
