"""Tokens, TLS and mutual TLS."""

from contextlib import suppress

import grpc
import pytest
from grpc import StatusCode

import beliefd
from beliefd_server import examples, rpc
from beliefd_server.registry import Registry, open_store
from beliefd_server.runtime.errors import StartupError
from beliefd_server.runtime.security.tls import Certificates
from beliefd_server.runtime.security.tokens import Tokens
from tests.runtime import helpers
from tests.runtime.certificates import Identity
from tests.servers import Server, wait_until

TOKENS = "# the team\nquery reader-one\nquery reader-two\nadmin keeper-one\n"
WRITES = ("Register", "Upload", "SetLabel", "Delete", "Learn", "CrossValidate")


@pytest.fixture(scope="module")
def tokens_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("access") / "tokens"
    path.write_text(TOKENS)
    return path


@pytest.fixture(scope="module")
def server(tokens_file):
    with Server("--examples", "--tokens-file", tokens_file, "--log-level", "debug") as guarded:
        yield guarded


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def code_of(channel, path, metadata):
    call = channel.stream_stream(path)(iter([b""]), timeout=30, metadata=metadata)
    with suppress(grpc.RpcError):
        list(call)
    return call.code()


def is_let_in(server, **options):
    with server.client(retries=0, **options) as client:
        try:
            return bool(client.models())
        except (beliefd.AccessDeniedError, beliefd.UnavailableError):
            return False


def test_every_rpc_checks_the_token_and_every_write_its_role(server):
    with Registry(open_store()) as registry:
        paths = [method.path for method in rpc.methods(registry)]
    versions = ("v1", "v1alpha")
    paths += [f"/grpc.reflection.{each}.ServerReflection/ServerReflectionInfo" for each in versions]
    paths.append("/beliefd.v1.InferenceService/Query")
    denials = {StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED, StatusCode.UNIMPLEMENTED}
    with helpers.connect(server) as channel:
        for path in paths:
            for metadata in (None, bearer("reader"), bearer(""), [("authorization", "keeper-one")]):
                assert code_of(channel, path, metadata) is StatusCode.UNAUTHENTICATED, path
            as_reader = code_of(channel, path, bearer("reader-two"))
            if path.rpartition("/")[2].startswith(WRITES):
                assert as_reader is StatusCode.PERMISSION_DENIED, path
            else:
                assert as_reader not in denials, path
            assert code_of(channel, path, bearer("keeper-one")) not in denials, path
    assert server.metric("beliefd_refusals_total", reason="unauthenticated") >= 4 * len(paths)
    assert '"event": "internal error"' not in server.log
    for token in ("reader-two", "keeper-one"):
        assert token not in server.log + server.http("/metrics")[1]


def test_health_checks_need_no_token(server):
    with helpers.connect(server) as channel:
        assert helpers.health(channel) == helpers.SERVING


def test_the_client_learns_why_it_is_denied(server):
    with server.client() as client, pytest.raises(beliefd.AccessDeniedError, match="BELIEFD_TOKEN"):
        client.models()
    with (
        server.client(token="reader-one") as client,
        pytest.raises(beliefd.AccessDeniedError, match="admin"),
    ):
        client.register("robot", examples.ROBOT)


def test_tokens_follow_their_file(server, tokens_file):
    assert not is_let_in(server, token="reader-three")
    tokens_file.write_text(TOKENS.replace("reader-one", "reader-three"))
    wait_until(lambda: is_let_in(server, token="reader-three"))
    assert not is_let_in(server, token="reader-one")
    tokens_file.write_text(TOKENS)
    wait_until(lambda: is_let_in(server, token="reader-one"))


@pytest.mark.parametrize(
    "content",
    [
        b"admin a#b=",
        b"\xef\xbb\xbfadmin a#b=\r\n\r\n",
        b"  ADMIN\ta#b=  # the pipeline\n",
        b"admin a#b=\nquery a#b=\n",
    ],
)
def test_a_tokens_file_as_editors_save_it(tmp_path, content):
    (tmp_path / "tokens").write_bytes(content)
    assert (
        Tokens(tmp_path / "tokens").identify([("authorization", "bearer a#b=")]).role
        is rpc.Role.ADMIN
    )


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"query ok\nsesame\n", "line 2"),
        (b"root sesame\n", "line 1"),
        (b"admin open sesame\n", "line 1"),
        (b"admin # sesame\n", "line 1"),
        (b"admin #sesame\n", "line 1"),
        (b"# admin sesame\n", "holds no token"),
        ("admin sesame".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_tokens_file_is_refused_without_being_quoted(tmp_path_factory, content, complaint):
    path = tmp_path_factory.mktemp("bad") / "tokens"
    path.write_bytes(content)
    with pytest.raises(StartupError, match=complaint) as raised:
        Tokens(path)
    assert "sesame" not in str(raised.value)


def test_reloading_survives_a_half_written_file_and_revokes_despite_a_typo(tmp_path):
    path = tmp_path / "tokens"
    path.write_text("query one\nquery two\n")
    tokens = Tokens(path)

    def accepted_after(reloads):
        for _ in range(reloads):
            tokens.reload()
        return [token for token in ("one", "two") if tokens.identify(bearer(token))]

    path.write_text("")
    assert accepted_after(1) == ["one", "two"]
    path.unlink()
    assert accepted_after(2) == ["one", "two"]
    path.write_text("query one\nqeury three\n")
    assert accepted_after(2) == ["one"]
    path.write_text("")
    assert accepted_after(2) == []


def test_tls_and_the_renewal_of_its_certificate(tmp_path):
    old, new = Identity(tmp_path, "old"), Identity(tmp_path, "new")
    own = Identity(tmp_path, "server", old)
    with Server("--examples", "--tls-cert", own.cert, "--tls-key", own.key) as server:
        assert is_let_in(server, ca=old.cert)
        assert not is_let_in(server)
        assert not is_let_in(server, ca=new.cert)

        own.key.write_text("half a renewal")
        wait_until(lambda: "keeping the old certificate" in server.log)
        assert is_let_in(server, ca=old.cert)

        Identity(tmp_path, "server", new)
        wait_until(lambda: is_let_in(server, ca=new.cert))
        assert is_let_in(server, ca=new.cert)


def test_mutual_tls_admits_only_the_authoritys_clients(tmp_path):
    authority = Identity(tmp_path, "authority")
    own, friend = (Identity(tmp_path, name, authority) for name in ("server", "friend"))
    stranger = Identity(tmp_path, "stranger", Identity(tmp_path, "other"))
    tls = ("--tls-cert", own.cert, "--tls-key", own.key, "--tls-client-ca", authority.cert)
    with Server("--examples", *tls) as server:
        assert is_let_in(server, ca=authority.cert, cert=friend.cert, key=friend.key)
        assert not is_let_in(server, ca=authority.cert, cert=stranger.cert, key=stranger.key)
        assert not is_let_in(server, ca=authority.cert)
        assert "Handshake" not in server.log


def test_unusable_certificates_are_named(tmp_path):
    one, other = Identity(tmp_path, "one"), Identity(tmp_path, "other")
    locked = Identity(tmp_path, "locked", password=b"sesame")
    for files, complaint in (
        ((one.cert, other.key, None), "not a PEM certificate and its private key"),
        ((one.key, one.cert, None), "not a PEM certificate and its private key"),
        ((locked.cert, locked.key, None), "is encrypted"),
        ((one.cert, one.key, other.key), "holds no PEM certificate"),
    ):
        with pytest.raises(StartupError, match=complaint):
            Certificates(*files)
