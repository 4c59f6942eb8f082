"""Which Redis is fit to hold models, and what is said of one that is not."""

import re
import traceback
from pathlib import Path

import pytest

from beliefd.errors import BeliefdError, UnavailableError
from beliefd_server.registry import Registry, UnusableStoreError, open_store
from beliefd_server.registry.backup import back_up
from beliefd_server.registry.stores import redis_durability
from tests.redis_fixtures import DURABLE
from tests.registry.helpers import coin, grid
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
    with pytest.raises(UnusableStoreError, match=r"may not run WAITAOF|has no WAITAOF"):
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


def test_a_redis_that_hides_that_it_never_syncs_is_refused_at_once(start_redis, monkeypatch):
    monkeypatch.setattr(redis_durability, "_FSYNC_MILLISECONDS", 50)
    redis = start_redis("--appendonly", "yes", "--appendfsync", "no", *NO_CONFIG, waitaof=True)
    with pytest.raises(UnusableStoreError, match="did not sync a trial write"):
        open_store(redis_url=redis.url)


def test_a_restart_that_stops_syncing_fails_writes_with_no_effect(start_redis, monkeypatch):
    redis = start_redis(*DURABLE, *NO_CONFIG, waitaof=True)
    with Registry(open_store(redis_url=redis.url)) as registry:
        monkeypatch.setattr(redis_durability, "_FSYNC_MILLISECONDS", 50)
        redis.kill()
        redis.options += ("--appendfsync", "no")
        redis.start()
        with pytest.raises(UnavailableError, match="did not sync a trial write"):
            registry.register("coin", coin())
        assert registry.list().models == []


def test_an_operator_may_vouch_for_the_disk_but_not_for_eviction(start_redis):
    managed = start_redis(*NO_CONFIG)
    with pytest.raises(UnusableStoreError, match="--assume-durable-store"):
        open_store(redis_url=managed.url)
    with Registry(open_store(redis_url=managed.url, assume_durable=True)) as registry:
        assert registry.register("coin", coin()).version == 1
    evicting = start_redis(*NO_CONFIG, "--maxmemory-policy", "allkeys-lru")
    with pytest.raises(UnusableStoreError, match=r"may evict models \(allkeys-lru\)\. Start"):
        open_store(redis_url=evicting.url, assume_durable=True)


@pytest.mark.parametrize("waitaof", [False, True])
def test_the_rights_that_the_manual_and_the_error_list_are_enough(start_redis, waitaof, tmp_path):
    manual = (Path(__file__).parents[3] / "docs/storage.md").read_text()
    rights = re.search("ACL SETUSER beliefd on >PASSWORD (.*)", manual)[1]
    redis = start_redis(*DURABLE, waitaof=waitaof)
    url = f"redis://beliefd:s3cret@127.0.0.1:{redis.port}/3"
    for lacking in ("-info", "-hdel", "resetkeys"):
        redis.client.execute_command(
            *f"ACL SETUSER beliefd reset on >s3cret {rights} {lacking}".split()
        )
        with pytest.raises(UnusableStoreError, match=re.escape(f"`{rights}`")):
            open_store(redis_url=url)

    redis.client.execute_command("ACL", "SETUSER", "beliefd", *rights.split())
    redis.client.acl_log_reset()
    store = open_store(redis_url=url)
    with Registry(store) as registry:
        registry.register("m", coin(), label="prod", request_id="a")
        registry.register("m", grid(6))
        assert registry.resolve(f"m@{coin().digest}").version == 1
        assert store.claim("task", 1)
        assert back_up(store, tmp_path / "backup.zip").versions == 2
        assert registry.delete("m@2") + registry.delete("m") == 2
    assert redis.client.acl_log() == []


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
        "redis+sentinel://:s3cret@127.0.0.1:{port}",
        "redis+sentinel://:s3cret/x@127.0.0.1:{port}/main",
        "redis+sentinel://127.0.0.1:s3cret/main",
        "redis+sentinel://127.0.0.1:{port}/main?sentinel_password=s3cret&colour=red",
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
