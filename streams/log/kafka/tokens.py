"""Bearer tokens for SASL OAUTHBEARER: from an OAuth server, from a file, or signed for MSK IAM."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote_plus

import httpx
from aiokafka.abc import AbstractTokenProvider

from afterlog.api.protocol import is_local_and_plain
from afterlog.errors import ConfigurationError, UnavailableError

Fetch = Callable[[], tuple[str, float]]
"""Gives a token, and for how many seconds it is good."""

_UNSTATED_LIFETIME = 60


# aiokafka takes an OSError for a connection that failed, and tries again. Any other error would end
# the task that keeps its metadata.
class _RefusedError(ConfigurationError, OSError):
    pass


class _UnreachableError(UnavailableError, OSError):
    pass


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Renews a token halfway through its life. Faust asks for it from a thread of its own."""

    def __init__(self, fetch: Fetch, extensions: Mapping[str, str]) -> None:
        self._fetch = fetch
        self._extensions = dict(extensions)
        self._fetching = threading.Lock()
        self._token = ""
        self._renew_at = self._expires_at = 0.0

    async def token(self) -> str:
        return await asyncio.to_thread(self._current)

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def _current(self) -> str:
        with self._fetching:
            if (now := time.time()) >= self._renew_at:
                try:
                    self._token, seconds = self._fetch()
                    self._renew_at, self._expires_at = now + seconds / 2, now + seconds
                except _UnreachableError:
                    if time.time() >= self._expires_at:
                        raise
                    self._renew_at = (time.time() + self._expires_at) / 2
            return self._token


def from_oauth_server(
    url: str, client: tuple[str, str], scope: str | None, timeout: float
) -> Fetch:
    """By the client credentials grant, with the client's id and secret."""
    form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
    login = quote_plus(client[0]), quote_plus(client[1])  # As RFC 6749 has it, in section 2.3.1.
    trust_env = not is_local_and_plain(url)

    def fetch() -> tuple[str, float]:
        try:
            response = httpx.post(url, data=form, auth=login, timeout=timeout, trust_env=trust_env)
            if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                response.raise_for_status()
            granted = response.json()
            return granted["access_token"], float(granted.get("expires_in", _UNSTATED_LIFETIME))
        except httpx.HTTPError as error:
            raise _UnreachableError(
                f"The server at kafka.oauth_token_url is unavailable ({type(error).__name__})."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise _RefusedError(
                f"The server at kafka.oauth_token_url gave no token (HTTP {response.status_code}). "
                "Check that address, kafka.username, kafka.password and kafka.oauth_scope."
            ) from None

    return fetch


def from_file(path: Path) -> Fetch:
    """It is read for each connection, since whatever wrote it also renews it."""

    def fetch() -> tuple[str, float]:
        try:
            return path.read_text(encoding="ascii").strip(), 0
        except (OSError, ValueError) as error:
            raise _RefusedError(
                f"Cannot read a token from kafka.oauth_token_file ({type(error).__name__})."
            ) from None

    return fetch


def from_aws(region: str) -> Fetch:
    """Signed with whatever credentials AWS's SDK finds."""
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise ConfigurationError(
            'AWS_MSK_IAM needs the msk extra. In a clone of Afterlog: pip install ".[msk]"'
        ) from None

    def fetch() -> tuple[str, float]:
        try:
            token, expires_ms = MSKAuthTokenProvider.generate_auth_token(region)
        # With no credentials at all, the signer raises AttributeError.
        except (BotoCoreError, ClientError, ValueError, AttributeError) as error:
            raise _UnreachableError(
                f"Cannot sign in to MSK: AWS's SDK found no credentials ({type(error).__name__}). "
                "Give this process a role, or set AWS_PROFILE or AWS_ACCESS_KEY_ID."
            ) from None
        # The credentials behind it may run out before it does.
        return token, min(expires_ms / 1000 - time.time(), _UNSTATED_LIFETIME * 2)

    return fetch
