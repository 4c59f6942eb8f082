"""The HTTP interface of a real server, as curl and a browser meet it."""

import csv
import gzip
import io
import json
import socket
import ssl
import struct
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

import pytest

import beliefd
from beliefd.v1 import inference_pb2
from beliefd_server.examples import FOLDER
from tests.runtime.certificates import Identity
from tests.servers import Server, free_port, wait_until

pytestmark = pytest.mark.slow

POSTERIOR = "/beliefd.v1.InferenceService/Posterior"
BATCH = "/beliefd.v1.BatchService/PosteriorBatch"
UPLOAD = "/beliefd.v1.ModelService/UploadModel"
QUERY = {"model": "flu", "targets": ["Flu"], "evidence": [{"variable": "Fever", "state": "high"}]}
FRIEND = "https://app.example"


class Web(Server):
    def __init__(self, *arguments):
        self.port = free_port()
        rigged = [Path(__file__).parents[1] / "rigged.py"]
        http = "--examples", "--http-listen", f"127.0.0.1:{self.port}"
        super().__init__(*http, *arguments, program=rigged)

    def send(self, path, body=None, kind="application/json", verb="POST", tls=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        body = json.dumps(body) if isinstance(body, dict | list) else body
        connection = (
            HTTPSConnection("localhost", self.port, context=tls)
            if tls
            else HTTPConnection("127.0.0.1", self.port)
        )
        with closing(connection):
            connection.request(verb, path, body, {"Content-Type": kind, **headers})
            response = connection.getresponse()
            response.body = response.read()
        if response.getheader("content-type") == "application/json":
            response.json = json.loads(response.body)
        return response

    def open_call(self, body, length=None, path=POSTERIOR):
        data = json.dumps(body).encode()
        connection = socket.create_connection(("127.0.0.1", self.port))
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
        connection.sendall(
            f"{head}\r\nContent-Length: {length or len(data)}\r\n\r\n".encode() + data
        )
        return connection

    def calls_in_flight(self):
        return self.metric("beliefd_calls_in_flight")


@pytest.fixture(scope="module")
def web():
    with Web("--http-origins", FRIEND, "--stall-timeout", 1, "--max-connection-age", 1) as server:
        yield server


@pytest.fixture(scope="module")
def flu(web):
    with beliefd.Client(web.address) as client:
        yield client.model("flu")


def test_json_and_binary_give_the_answer_of_grpc(web, flu):
    expected = list(flu.posterior(["Flu"], {"Fever": "high"})["Flu"].values())
    assert web.send(POSTERIOR, QUERY).json["marginals"][0]["probabilities"] == expected
    request = inference_pb2.PosteriorRequest(**QUERY).SerializeToString()
    for body, coding in ((request, "identity"), (gzip.compress(request), "gzip")):
        answer = web.send(POSTERIOR, body, "application/proto", Content_Encoding=coding).body
        assert (
            inference_pb2.PosteriorResponse.FromString(answer).marginals[0].probabilities
            == expected
        )


@pytest.mark.parametrize(
    ("body", "status", "code", "words"),
    [
        (QUERY | {"evidnece": []}, 400, "invalid_argument", "evidnece"),
        (QUERY | {"targets": "Flu"}, 400, "invalid_argument", "targets"),
        ('{"model": "flu", "model": "robot"}', 400, "invalid_argument", "twice"),
        ("{", 400, "invalid_argument", "not valid JSON"),
        ("[" * 100_000, 400, "invalid_argument", "not valid JSON"),
        ({"model": "nothing"}, 404, "not_found", "nothing"),
        (QUERY | {"model": "crash"}, 500, "internal", "request ID"),
    ],
    ids=range(7),
)
def test_errors_name_their_cause(web, body, status, code, words):
    response = web.send(POSTERIOR, body)
    assert (response.status, response.json["code"]) == (status, code)
    assert words in response.json["message"]


def test_oversized_requests_are_refused(web):
    with web.open_call(QUERY, length=2**30) as connection:
        assert b" 429 " in connection.recv(1000)
    bomb = gzip.compress(bytes(2**23))
    assert web.send(POSTERIOR, bomb, Content_Encoding="gzip").status == 429


def test_deadlines_and_disconnects_stop_the_work(web):
    endless = QUERY | {"model": "endless"}
    assert web.send(POSTERIOR, endless, Connect_Timeout_Ms="50").status == 504
    with web.open_call(endless):
        wait_until(lambda: web.calls_in_flight() == 1)
    wait_until(lambda: web.calls_in_flight() == 0, seconds=10)


def test_a_stalled_request_gives_its_thread_back(web):
    with web.open_call(QUERY, length=5000) as connection:
        assert b" 499 " in connection.recv(1000)


def test_an_offer_of_http_2_is_declined_and_the_body_kept(web):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2_Settings": ""}
    assert web.send(POSTERIOR, QUERY, **offer).json == web.send(POSTERIOR, QUERY).json
    chunks = iter([b"Fever\n", b"high\n" * 3])
    assert web.send(f"{BATCH}?model=flu", chunks, "text/csv", **offer).body.count(b"\n") == 4
    assert web.send("localhost:1", verb="CONNECT").status == 400


def test_endless_headers_are_cut_off(web):
    sent = 0
    with socket.create_connection(("127.0.0.1", web.port)) as connection, suppress(ConnectionError):
        connection.sendall(b"GET / HTTP/1.1\r\nCookie: ")
        while sent < 2**25:
            sent += connection.send(b"x" * 2**16)
    assert sent < 2**25


def test_endless_pipelined_requests_are_cut_off(web):
    answers = b""
    with socket.create_connection(("127.0.0.1", web.port)) as connection, suppress(ConnectionError):
        connection.sendall(b"GET /x HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1_500)
        while answers.count(b" 404 ") < 1_500 and (more := connection.recv(2**16)):
            answers += more
    assert answers.count(b" 404 ") < 1_500
    assert web.send(POSTERIOR, QUERY).status == 200


def test_connections_age(web):
    def is_closed_after_a_call():
        connection.request("POST", POSTERIOR, json.dumps(QUERY), headers)
        response = connection.getresponse()
        assert json.load(response)["exact"]
        return response.will_close

    headers = {"Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", web.port)) as connection:
        wait_until(is_closed_after_a_call, seconds=10)


def test_text_is_read_as_declared_or_refused(web):
    latin = web.send(f"{BATCH}?model=flu", b"Fever,Caf\xe9\nhigh,1\n", 'text/csv; charset="cp1252"')
    assert json.loads(latin.getheader("beliefd-ignored")) == ["Caf\xe9"]
    for path, body, words in [
        (POSTERIOR, {"\ud800": 1}, "surrogates"),
        (f"{BATCH}?model=flu", [{"Fever": "\ud800"}], "surrogates"),
        (f"{BATCH}?model=caf%E9", [], "UTF-8"),
    ]:
        response = web.send(path, body)
        assert response.status == 400
        assert words in response.json["message"]


def test_rows_that_each_have_a_key_of_their_own_are_refused_at_once(web):
    rows = [{"Fever": "high", f"note {number}": 1} for number in range(5_000)]
    assert "rows times different keys" in web.send(f"{BATCH}?model=flu", rows).json["message"]


def test_other_sites_can_neither_read_nor_write(web):
    delete = "/beliefd.v1.ModelService/DeleteModel"
    for kind in ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data", ""):
        assert web.send(delete, {"id": "flu"}, kind).status == 415
        assert web.send(f"{UPLOAD}?id=flu", b"x", kind).status == 415
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "x.example"}):
        for verb in ("POST", "OPTIONS", "GET"):
            refused = web.send(POSTERIOR, QUERY, verb=verb, **headers)
            assert (refused.status, refused.getheader("access-control-allow-origin")) == (403, None)
    assert web.send(POSTERIOR, verb="GET").status == 405
    assert web.send(POSTERIOR, QUERY, Origin=f"http://127.0.0.1:{web.port}").status == 200
    for verb in ("OPTIONS", "POST"):
        allowed = web.send(POSTERIOR, QUERY, verb=verb, Origin=FRIEND)
        assert (allowed.status, allowed.getheader("access-control-allow-origin")) == (200, FRIEND)


def test_a_batch_as_json_rows_or_csv(web, flu):
    rows = [{"Fever": "high", "Ward": "a"}, {"Fever": "odd"}, {}] * 20_000
    expected = flu.posterior_batch(["Flu"], rows)["Flu", "yes"]
    answer = web.send(f"{BATCH}?model=flu&targets=Flu", rows).json
    assert (answer["ignored"], answer["model"]["id"]) == (["Ward"], "flu")
    text = "Fever,Ward\n" + "high,a\nodd,\n,b\n" * 20_000
    response = web.send(f"{BATCH}?model=flu&targets=Flu", text, "text/csv")
    assert response.getheader("beliefd-ignored") == '["Ward"]'
    for found in (answer["rows"], list(csv.DictReader(io.StringIO(response.body.decode())))):
        numbers = [float(row["Flu=yes"] or "nan") for row in found]
        assert numbers == pytest.approx(expected.tolist(), nan_ok=True)
        assert [bool(row["error"]) for row in found] == [False, True, False] * 20_000


def test_a_batch_takes_its_options_from_the_url(web):
    path = "/beliefd.v1.BatchService/MpeBatch?model=flu&blank_unknown=true"
    (row,) = web.send(path, [{"Fever": "odd"}]).json["rows"]
    assert (row["Flu"], row["blanked"], row["error"]) == ("no", "Fever", None)
    assert (
        "'target' is no option" in web.send(f"{BATCH}?model=flu&target=Flu", [{}]).json["message"]
    )
    assert web.send(f"{BATCH}?model=flu", {"Fever": ["high"]}).status == 400


@pytest.mark.parametrize("option", ["conflict=yes", "do=Vaccinated=yes"])
def test_an_option_that_cannot_be_read_is_named(web, option):
    message = web.send(f"{BATCH}?model=flu&{option}", [{"Fever": "high"}]).json["message"]
    assert message.startswith(f"the option '{option.partition('=')[0]}' is not valid JSON")


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("*/*", "text/csv"),
        ("application/json, text/plain, */*", "application/json"),
        ("Application/JSON; charset=utf-8", "application/json"),
        ("application/json, text/csv", "text/csv"),
    ],
)
def test_accept_chooses_the_form_of_a_batchs_answer(web, accept, kind):
    response = web.send(f"{BATCH}?model=flu", "Fever\nhigh\n", "text/csv", Accept=accept)
    assert response.getheader("content-type").startswith(kind)


def test_a_gzipped_file_is_sent_as_it_is(web):
    request = f"{BATCH}?model=flu", gzip.compress(b"Fever\nhigh\n"), "text/csv"
    assert "without that header" in web.send(*request, Content_Encoding="gzip").json["message"]
    assert web.send(*request).status == 200


def test_a_model_as_its_file(web):
    body = (FOLDER / "burglary.bif").read_bytes()
    answer = web.send(f"{UPLOAD}?id=house&label=prod", body, "application/octet-stream").json
    assert answer["registration"]["model"]["version"] == 1
    assert web.send(POSTERIOR, {"model": "house@prod"}).status == 200
    assert web.send(f"{UPLOAD}?id=house", b"junk", "application/octet-stream").status == 400


def test_streams_come_in_envelopes(web):
    def export(model):
        request = json.dumps({"model": model, "format": "bif"}).encode()
        path, kind = "/beliefd.v1.ModelService/ExportModel", "application/connect+json"
        body = web.send(path, struct.pack(">BI", 0, len(request)) + request, kind).body
        while body:
            flags, length = struct.unpack_from(">BI", body)
            yield flags, json.loads(body[5 : 5 + length])
            body = body[5 + length :]

    (flags, first), last = export("flu")
    assert (flags, first["model"]["id"], last) == (0, "flu", (2, {}))
    [(flags, end)] = export("nothing")
    assert (flags, end["error"]["code"]) == (2, "not_found")


def test_a_large_answer_arrives_whole_and_counts_until_it_has(web):
    net = beliefd.Network()
    for name in "AB":
        net.add(name, list(map(str, range(900))), table=[1 / 900] * 900)
    with beliefd.Client(web.address) as client:
        client.register("wide", net)
    path, query = "/beliefd.v1.InferenceService/Joint", {"model": "wide", "variables": ["A", "B"]}
    table = web.send(path, query).json["table"]
    assert (len(table), sum(table)) == (900**2, pytest.approx(1))
    request = inference_pb2.JointRequest(**query).SerializeToString()
    binary = web.send(path, request, "application/proto").body
    assert inference_pb2.JointResponse.FromString(binary).table == table
    with web.open_call(query, path=path):
        wait_until(lambda: web.metric("beliefd_query_memory_bytes", state="unsent") > 2**23)
        wait_until(lambda: web.metric("beliefd_query_memory_bytes", state="unsent") == 0)


def test_openapi_describes_paths_that_answer(web):
    paths = web.send("/openapi.json", verb="GET").json["paths"]
    assert {POSTERIOR, BATCH, UPLOAD} <= set(paths)
    for path, described in paths.items():
        kind = next(iter(described["post"]["requestBody"]["content"]))
        assert web.send(path, b"", kind).status in (200, 400, 404), path


def test_tokens_tls_and_draining_are_those_of_grpc(tmp_path):
    authority = Identity(tmp_path, "authority")
    own, caller = (Identity(tmp_path, name, authority) for name in ("server", "caller"))
    (tmp_path / "tokens").write_text("query reader\n")
    files = "--tls-cert", own.cert, "--tls-key", own.key, "--tls-client-ca", authority.cert
    stranger, tls = (ssl.create_default_context(cafile=authority.cert) for _ in range(2))
    for context in stranger, tls:
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    tls.load_cert_chain(caller.cert, caller.key)
    reader = {"tls": tls, "Authorization": "Bearer reader"}

    def served_certificate():
        with tls.wrap_socket(socket.create_connection(address), server_hostname="localhost") as end:
            return end.getpeercert(binary_form=True)

    with Web(*files, "--tokens-file", tmp_path / "tokens") as web:
        address, before = ("127.0.0.1", web.port), None
        before = served_certificate()
        Identity(tmp_path, "server", authority)
        wait_until(lambda: served_certificate() != before)
        with pytest.raises(OSError):
            web.send(POSTERIOR, QUERY, tls=stranger)
        assert web.send(POSTERIOR, QUERY, tls=tls).status == 401
        assert web.send(POSTERIOR, QUERY, **reader).status == 200
        assert web.send(f"{UPLOAD}?id=x", b"x", "application/octet-stream", **reader).status == 403

        endless, statuses = QUERY | {"model": "endless"}, []
        running = threading.Thread(
            target=lambda: statuses.append(
                web.send(POSTERIOR, endless, Connect_Timeout_Ms="4000", **reader).status
            )
        )
        running.start()
        wait_until(lambda: web.calls_in_flight() == 1)
        assert web.stop() == 0
        running.join()
        assert statuses == [504]
