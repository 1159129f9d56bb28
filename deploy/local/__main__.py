"""Starts and stops Kafka, Redis and ClickHouse on loopback. Their data outlives a stop."""

import argparse
import shlex
import sys
from pathlib import Path

from deploy.local.downloads import MissingProgramError
from deploy.local.server import ServerError
from deploy.local.stack import ReplicatedStack, Stack, write_settings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.local", description=__doc__)
    parser.add_argument("action", choices=["up", "down", "status"])
    parser.add_argument("--folder", type=Path, default=Path("afterlog-fleet"), help="for the data")
    parser.add_argument("--replicated", action="store_true", help="three of each, for a new folder")
    for name in ("kafka", "redis", "clickhouse"):
        parser.add_argument(f"--{name}-port", type=port, metavar="N", help="by default a free one")
    given = parser.parse_args()
    stack = stack_of(given)
    if given.action == "up":
        print("Starting. The first time, this downloads Kafka.", flush=True)
        stack.start()
    elif given.action == "down":
        stack.stop()
    for server in stack.servers:
        print(f"{server.name:<16}{server.address if server.pid else 'stopped'}")
    if given.action == "up":
        if isinstance(stack, ReplicatedStack) and len(stack.clickhouse.servers) == 1:
            print("ClickHouse has one copy. Replicas need the clickhouse program on the PATH.")
        settings = write_settings(stack.folder / "afterlog.toml", stack.settings())
        print(f"\nNext:\n  export AFTERLOG_CONFIG={shlex.quote(str(settings))}\n  afterlog worker")


def stack_of(given: argparse.Namespace) -> Stack | ReplicatedStack:
    is_single, is_replicated = ((given.folder / name).exists() for name in ("kafka", "kafka-1"))
    ports = given.kafka_port, given.redis_port, given.clickhouse_port
    if given.action != "up" and not (is_single or is_replicated):
        sys.exit(f"No servers were started in {given.folder}. Name their folder with --folder.")
    if not (given.replicated or is_replicated):
        return Stack(given.folder, *ports)
    if is_single:
        sys.exit(f"{given.folder} holds single servers. Name a new folder with --folder.")
    if any(ports):
        sys.exit("Replicated servers choose their own ports.")
    return ReplicatedStack(given.folder)


def port(text: str) -> int:
    if not 0 < int(text) < 2**16:
        raise ValueError(text)
    return int(text)


if __name__ == "__main__":
    try:
        main()
    except (MissingProgramError, ServerError) as error:
        sys.exit(str(error))
