"""Where a command's answers come from: a server, or this process if the model is a file."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import beliefd
import beliefd_server
from beliefd_server.cli.common.local import (
    explaining_compilation,
    has_model_extension,
    register_locally,
)
from beliefd_server.cli.common.options import ParentOrderOption

if TYPE_CHECKING:
    from beliefd import Client, Model
    from beliefd.calls.operation import Blocking


def _file_option(flag: str, envvar: str, help: str) -> Any:
    return typer.Option(flag, envvar=envvar, metavar="FILE", exists=True, dir_okay=False, help=help)


@dataclass
class Server:
    """The connection's options. Each field becomes an option of every `with_server` command."""

    address: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Unset: BELIEFD_ADDRESS, or localhost:50051."),
    ] = None
    token: Annotated[
        str | None,
        typer.Option(help="A bearer token. BELIEFD_TOKEN keeps it out of the process list."),
    ] = None
    tls: Annotated[bool, typer.Option("--tls", envvar="BELIEFD_TLS", help="Connect over TLS.")] = (
        False
    )
    ca: Annotated[
        Path | None, _file_option("--ca", "BELIEFD_CA", "Trust this authority; implies --tls.")
    ] = None
    cert: Annotated[
        Path | None, _file_option("--cert", "BELIEFD_CERT", "A certificate for mutual TLS.")
    ] = None
    key: Annotated[Path | None, _file_option("--key", "BELIEFD_KEY", "Its private key.")] = None
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="The deadline of each call.")
    ] = None
    parent_order: ParentOrderOption = None

    def __post_init__(self) -> None:
        self._clients = ExitStack()

    @cached_property
    def client(self) -> "Client":
        if (self.cert is None) != (self.key is None):
            raise typer.BadParameter("mutual TLS needs both --cert and --key")
        try:
            client = beliefd.Client(
                self.address,
                token=self.token,
                tls=self.tls or None,
                ca=self.ca,
                cert=self.cert,
                key=self.key,
                timeout=self.timeout,
            )
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None
        return self._clients.enter_context(client)

    def local_client(self) -> "Client":
        """A client that answers in this process."""
        self._clients.enter_context(explaining_compilation())
        client = beliefd_server.local_client(timeout=self.timeout, order_search_seconds=0)
        return self._clients.enter_context(client)

    def model(self, reference: str, encoding: str | None = None) -> "Model[Blocking]":
        if is_file_name(reference):
            return register_locally(
                self.local_client(),
                Path(reference),
                parent_order=self.parent_order,
                encoding=encoding,
            )
        return self.registered_model(reference)

    def models(self, references: Sequence[str]) -> "tuple[Client, list[Model[Blocking]]]":
        """Models for one call, and the client that knows them all."""
        if not any(map(is_file_name, references)):
            return self.client, list(map(self.registered_model, references))
        if absent := [name for name in references if not is_file_name(name)]:
            raise typer.BadParameter(
                f"there is no file {absent[0]!r} here; give either files or models on a server, "
                "not both"
            )
        client = self.local_client()
        return client, [register_locally(client, Path(file)) for file in references]

    def registered_model(self, reference: str) -> "Model[Blocking]":
        """A word that ends like a model file may have meant one, and then an error says so."""
        model, path = self.client.model(reference), Path(reference)
        if not (path.suffix and has_model_extension(path)):
            return model
        try:
            return model.pinned()
        except (beliefd.ModelNotFoundError, beliefd.UnavailableError) as error:
            raise type(error)(f"there is no file {reference!r} here, and {error}") from None

    def close(self) -> None:
        self._clients.close()


def with_server(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, a `Server`, with the options that make one."""
    own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
    shared = inspect.signature(Server).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        server = Server(**{name: options.pop(name) for name in shared})
        try:
            command(server, **options)
        finally:
            server.close()

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def is_file_name(reference: str) -> bool:
    """A bare word is an ID even where a file has that name; `./word` is the file."""
    path = Path(reference)
    return path.name != reference or (bool(path.suffix) and path.is_file())
