"""Finds the servers' programs, and fetches those that are missing with the usual clients."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

KAFKA_VERSION = "4.1.1"
OIDC_PROVIDER_VERSION = "8.8.1"  # The last to support Node 20.
_JAVA_VERSION = 17
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>afterlog</groupId><artifactId>local-kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""


class MissingProgramError(Exception):
    """Something has to be installed first. The message says what."""


def java() -> str:
    home = os.environ.get("JAVA_HOME")
    program = (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java")
    if program:
        said = subprocess.run([program, "-version"], capture_output=True, text=True).stderr
        if (version := re.search(r'version "(\d+)', said)) and int(version[1]) >= _JAVA_VERSION:
            return program
    raise MissingProgramError(f"Kafka needs Java {_JAVA_VERSION} or later, and none was found.")


def kafka_jars() -> Path:
    return _cached(f"kafka-{KAFKA_VERSION}", _fetch_kafka) / "jars"


def kafka_tiered_storage() -> Path:
    """The jar of Kafka's own tests, which has a remote store that is a folder."""
    return _cached(f"kafka-tiered-storage-{KAFKA_VERSION}", _fetch_tiered_storage) / "jars" / "*"


def redis_server() -> list[str]:
    """The command that runs it."""
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return [program]
    folder = _cached("redis", _fetch_redis)
    libraries = os.pathsep.join(str(path) for path in folder.glob("usr/lib/*-linux-*"))
    return ["env", f"LD_LIBRARY_PATH={libraries}", str(folder / "usr/bin/redis-server")]


def oidc_provider() -> Path:
    """The folder whose node_modules has it."""
    if not (shutil.which("node") and shutil.which("npm")):
        raise MissingProgramError("The OpenID provider needs Node and npm, which were not found.")
    return _cached(f"oidc-provider-{OIDC_PROVIDER_VERSION}", _fetch_oidc_provider)


def _fetch_oidc_provider(folder: Path) -> None:
    quietly = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock")
    _run(folder, "npm", "install", "--prefix=.", *quietly, f"oidc-provider@{OIDC_PROVIDER_VERSION}")


def _fetch_kafka(folder: Path) -> None:
    (folder / "pom.xml").write_text(_POM)
    _maven(folder, "dependency:copy-dependencies")


def _fetch_tiered_storage(folder: Path) -> None:
    artifact = f"org.apache.kafka:kafka-storage:{KAFKA_VERSION}:jar:test"
    _maven(folder, "dependency:copy", f"-Dartifact={artifact}")


def _maven(folder: Path, *arguments: str) -> None:
    if not shutil.which("mvn"):
        raise MissingProgramError("Kafka's jars are fetched with Maven, and mvn was not found.")
    _run(folder, "mvn", "-B", "-q", *arguments, "-DoutputDirectory=jars")


def _fetch_redis(folder: Path) -> None:
    """Unpacks the packages rather than installing them, which would need root."""
    if shutil.which("micromamba"):
        _run(
            folder, "micromamba", "create", "-y", "-p", "./usr", "-c", "conda-forge", "redis-server"
        )
    elif shutil.which("apt-get"):
        plan = _run(folder, "apt-get", "-s", "--no-install-recommends", "install", "redis-server")
        packages = {"redis-server", "redis-tools", *re.findall(r"^Inst (\S+)", plan, re.MULTILINE)}
        _run(folder, "apt-get", "download", *packages)
        for package in folder.glob("*.deb"):
            _run(folder, "dpkg", "--extract", package.name, ".")
    else:
        raise MissingProgramError("redis-server was not found. On macOS: brew install redis")


def _cached(name: str, fetch: Callable[[Path], None]) -> Path:
    """A download appears whole or not at all."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "afterlog", "servers")
    if not (cache / name).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            fetch(draft)
            if not (cache / name).exists():
                draft.rename(cache / name)
    return cache / name


def _run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        said = (done.stdout + done.stderr)[-2000:]
        raise MissingProgramError(f"The download failed: {' '.join(command)}\n{said}")
    return done.stdout
