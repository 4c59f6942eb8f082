"""The server's certificate, and the authority of its clients', renewed when their files change."""

import logging
import ssl
from pathlib import Path
from typing import NoReturn

import grpc

from beliefd_server.runtime.errors import StartupError

log = logging.getLogger(__name__)


class Certificates:
    def __init__(self, cert: Path, key: Path, client_ca: Path | None) -> None:
        self._cert, self._key, self._client_ca = cert, key, client_ca
        self._last_read = self._read()
        self._context = self._load()
        self._in_force = self._last_read
        self._renewal: grpc.ServerCertificateConfiguration | None = None

    def credentials(self) -> grpc.ServerCredentials:
        return grpc.dynamic_ssl_server_credentials(
            _configuration(*self._in_force),
            self._take_renewal,  # type: ignore[arg-type]
            require_client_authentication=self._client_ca is not None,
        )

    def ssl_context(self) -> ssl.SSLContext:
        """For HTTP. Each handshake moves on to the newest files."""

        def renew(connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
            connection.context = self._context

        self._context.sni_callback = renew
        return self._context

    def reload(self) -> None:
        """Adopt the files, for new connections, once they have settled and fit together."""
        try:
            files = self._read()
        except OSError:
            return
        is_settled, self._last_read = files == self._last_read, files
        if is_settled and files != self._in_force:
            self._in_force = files
            try:
                self._context = self._load()
            except (StartupError, OSError) as error:
                log.error("keeping the old certificate", extra={"cause": str(error)})
            else:
                self._renewal = _configuration(*files)
                log.info("certificate reloaded")

    def _take_renewal(self) -> grpc.ServerCertificateConfiguration | None:
        renewal, self._renewal = self._renewal, None
        return renewal

    def _read(self) -> tuple[bytes, bytes, bytes | None]:
        authority = self._client_ca.read_bytes() if self._client_ca else None
        return self._cert.read_bytes(), self._key.read_bytes(), authority

    def _load(self) -> ssl.SSLContext:
        """This checks the files too: gRPC would say only that it failed to bind."""

        def refuse_password() -> NoReturn:
            raise StartupError(f"{self._key} is encrypted; give the key without a password")

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self._cert, self._key, refuse_password)
        except ssl.SSLError:
            raise StartupError(
                f"{self._cert} and {self._key} are not a PEM certificate and its private key"
            ) from None
        if self._client_ca:
            try:
                context.load_verify_locations(self._client_ca)
            except ssl.SSLError:
                raise StartupError(f"{self._client_ca} holds no PEM certificate") from None
            context.verify_mode = ssl.CERT_REQUIRED
        return context


def _configuration(
    cert: bytes, key: bytes, client_ca: bytes | None
) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration([(key, cert)], client_ca)
