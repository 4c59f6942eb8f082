"""Which Redis is fit to hold models, and what is said of one that is not."""

import re
import traceback

import pytest

from beliefd.errors import BeliefdError, UnavailableError
from beliefd_server.registry import Registry, UnusableStoreError, open_store
from beliefd_server.registry.stores import redis_durability
from tests.redis_fixtures import DURABLE
from tests.registry.helpers import coin
from tests.servers import free_port

NO_CONFIG = ("--rename-command", "CONFIG", "")
NO_WAITAOF = ("--user", "default", "on", "nopass", "~*", "+@all", "-@connection", "+client")


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ((), "--appendonly yes"),
        ((*DURABLE, "--maxmemory-policy", "allkeys-lru"), "--maxmemory-policy noeviction"),
        (("--appendonly", "yes", "--appendfsync", "no"), "--appendfsync always"),
        (("--appendonly", "yes", *NO_WAITAOF), "--appendfsync always"),
        ((*DURABLE, "--no-appendfsync-on-rewrite", "yes"), "--no-appendfsync-on-rewrite no"),
    ],
)
def test_a_redis_that_may_lose_models_is_refused_with_a_fix_that_works(start_redis, options, fix):
    redis = start_redis(*options)
    with pytest.raises(UnusableStoreError, match="--allow-volatile-store") as refusal:
        open_store(redis_url=redis.url)
    advice = re.search("`redis-server (.*)`", str(refusal.value))[1]
    assert fix in advice
    with Registry(open_store(redis_url=redis.url, allow_volatile=True)) as registry:
        assert registry.register("coin", coin()).version == 1

    open_store(redis_url=start_redis(*options, *advice.split()).url).close()


def test_without_waitaof_syncing_must_be_visible(start_redis):
    redis = start_redis(*DURABLE, *NO_CONFIG, *NO_WAITAOF)
    with pytest.raises(UnusableStoreError, match="allow CONFIG GET or upgrade Redis"):
        open_store(redis_url=redis.url)


@pytest.mark.parametrize("options", [(), NO_CONFIG])
def test_with_waitaof_a_write_returns_once_it_is_on_disk(start_redis, options):
    redis = start_redis("--appendonly", "yes", "--appendfsync", "everysec", *options, waitaof=True)
    with Registry(open_store(redis_url=redis.url)) as registry:
        registry.register("coin", coin())
    redis.kill()
    redis.start()
    with Registry(open_store(redis_url=redis.url)) as registry:
        assert registry.resolve("coin@1").digest == coin().digest


def test_a_write_that_never_reaches_the_disk_is_not_acknowledged(start_redis, monkeypatch):
    monkeypatch.setattr(redis_durability, "_FSYNC_MILLISECONDS", 50)
    redis = start_redis("--appendonly", "yes", "--appendfsync", "no", *NO_CONFIG, waitaof=True)
    with Registry(open_store(redis_url=redis.url)) as registry:
        for _attempt in range(2):
            with pytest.raises(UnavailableError, match="did not confirm that it is on disk"):
                registry.register("coin", coin(), request_id="same")


def test_writes_stop_when_redis_is_made_volatile(redis_process):
    with Registry(open_store(redis_url=redis_process.url)) as registry:
        registry.register("coin", coin(0.1))
        redis_process.client.config_set("appendonly", "no")
        with pytest.raises(UnavailableError, match="--appendonly yes"):
            registry.register("coin", coin(0.2))
        assert registry.resolve("coin").version == 1


def test_a_replica_is_refused_since_it_may_lag(redis_process, start_redis):
    replica = start_redis(*DURABLE, "--replicaof", "127.0.0.1", str(redis_process.port))
    with pytest.raises(UnavailableError, match="is a replica; use the primary"):
        open_store(redis_url=replica.url)


def test_a_cluster_is_refused(start_redis):
    node = start_redis(*DURABLE, "--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    with pytest.raises(UnusableStoreError, match="is part of a cluster"):
        open_store(redis_url=node.url)


def test_a_password_opens_redis_and_is_never_shown(start_redis):
    redis = start_redis(*DURABLE, "--requirepass", "s3cret/#")
    address = f"127.0.0.1:{redis.port}"
    store = open_store(redis_url=f"redis://:s3cret%2F%23@{address}/2")
    store.close()
    assert store.name == f"Redis at {address}"

    for url in (f"redis://:s3cret@{address}", f"redis://{address}?password=s3cret"):
        with pytest.raises(UnusableStoreError, match="refuses access") as refusal:
            open_store(redis_url=url)
        assert "s3cret" not in report(refusal.value)
    redis.kill()
    with pytest.raises(UnavailableError) as refusal:
        open_store(redis_url=url)
    assert "s3cret" not in report(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "redis://:s3cret/x@127.0.0.1:{port}",
        "redis://:s3cret#x@127.0.0.1:{port}",
        "redis://127.0.0.1:{port}?s3cret@127.0.0.1",
        "redis://:[s3cret]@127.0.0.1:{port}",
        "redis://127.0.0.1:s3cret",
        "redis://:s3cret@127.0.0.1:{port}/models",
        "redis://:s3cret@127.0.0.1:{port}?colour=red",
        "http://:s3cret@127.0.0.1:{port}",
        "s3cret@127.0.0.1:{port}",
        "",
    ],
)
def test_a_url_that_cannot_be_read_is_not_repeated(redis_url, url):
    with pytest.raises(UnusableStoreError, match="cannot be read") as refusal:
        open_store(redis_url=url.format(port=redis_url.rpartition(":")[2]))
    assert "s3cret" not in report(refusal.value)


def report(error: BeliefdError) -> str:
    """All that a log would show of an error and its causes, less the lines of this file."""
    return "".join(traceback.format_exception(error.with_traceback(None)))
