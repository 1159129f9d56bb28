"""The company's OpenID Connect provider: its signing keys, its tokens, and signing in there."""

import asyncio
import base64
import hashlib
import logging
import math
import secrets
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
import jwt
from pydantic import BaseModel, ValidationError

from afterlog.api.protocol import is_loopback
from afterlog.api.validation import describe
from afterlog.errors import UnauthorizedError, UnavailableError
from afterlog.services.core.oidc_settings import OidcSettings, is_secure

logger = logging.getLogger("afterlog")

Claims = dict[str, Any]

ALGORITHMS = (*(f"{kind}{n}" for kind in ("RS", "PS", "ES") for n in (256, 384, 512)), "EdDSA")
"""Public keys alone: with a shared secret, whoever could check a token could make one."""

_FRESH_SECONDS = 300
_USABLE_SECONDS = 3600
"""How long signing keys are trusted while the provider cannot be reached."""
_PAUSE_SECONDS = 1
_TIMEOUT_SECONDS = 10
_CLOCK_SKEW_SECONDS = 60
_EXCHANGES_AT_ONCE = 8
_LATEST_EXPIRY = 2**33  # In the year 2242.


class _Discovery(BaseModel):
    issuer: str
    jwks_uri: str
    authorization_endpoint: str = ""
    token_endpoint: str = ""
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class _KeySet(BaseModel):
    keys: list[dict[str, Any]]


class Tokens(BaseModel):
    id_token: str
    refresh_token: str | None = None


class Departure(BaseModel):
    """Where a browser goes to sign in, and what its tab keeps until it is back."""

    url: str
    state: str
    verifier: str


@dataclass(frozen=True, slots=True)
class _Published:
    discovery: _Discovery
    keys: list[jwt.PyJWK]
    at: float


class Provider:
    """Nothing is fetched until it is needed, so a server starts, and takes API keys, without it.

    PyJWT's own client of key sets is not used: it blocks, under a lock, and asks a provider that
    is down again for every token.
    """

    def __init__(self, settings: OidcSettings) -> None:
        self.settings = settings
        self.host = urlsplit(settings.issuer).hostname or ""
        self._http = httpx.AsyncClient(timeout=None, trust_env=not is_loopback(self.host))
        self._exchanges = asyncio.Semaphore(_EXCHANGES_AT_ONCE)
        self._published: _Published | None = None
        self._fetching: asyncio.Task[None] | None = None
        self._fetched_at = -math.inf
        self._failure: str | None = None

    async def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()
            await asyncio.wait([self._fetching])
        await self._http.aclose()

    async def claims(self, token: str) -> Claims:
        """Those of a token that the provider signed for this server, and that is in force."""
        try:
            unchecked = jwt.decode_complete(token, options={"verify_signature": False})
        except jwt.PyJWTError:
            raise UnauthorizedError("The token is not a well-formed JWT.") from None
        header = unchecked["header"]
        if header.get("alg") not in ALGORITHMS:
            raise UnauthorizedError(
                "The token is unsigned, or signed with a shared secret. It must be signed with "
                f"one of {', '.join(ALGORITHMS)}."
            )
        if unchecked["payload"].get("iss") != self.settings.issuer:
            raise UnauthorizedError(f"The token's issuer is not {self.settings.issuer}.")
        published = await self._current()
        if claims := self._check(token, header, published):
            return claims
        await asyncio.shield(self._fetch_again())  # The provider may have rotated its keys.
        if self._failure:
            raise UnavailableError(self._failure)
        if claims := self._check(token, header, await self._current()):
            return claims
        raise UnauthorizedError("The token is not signed by any of the provider's present keys.")

    async def begin(self, redirect_uri: str, afresh: bool) -> Departure:
        """The authorization code flow, with PKCE. `afresh` has the provider ask who it is again."""
        endpoint = self._endpoint((await self._current()).discovery, "authorization_endpoint")
        state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(48)
        parameters = {
            "response_type": "code",
            "client_id": self.settings.client_id,
            "redirect_uri": redirect_uri,
            "scope": self.settings.scope,
            "state": state,
            "nonce": _nonce(verifier),
            "code_challenge": _digest(verifier),
            "code_challenge_method": "S256",
            **({"prompt": "login"} if afresh else {}),
        }
        url = httpx.URL(endpoint).copy_merge_params(parameters)
        return Departure(url=str(url), state=state, verifier=verifier)

    async def finish(self, code: str, verifier: str, redirect_uri: str) -> Tokens:
        tokens = await self._exchange(
            grant_type="authorization_code",
            code=code,
            code_verifier=verifier,
            redirect_uri=redirect_uri,
        )
        if (await self.claims(tokens.id_token)).get("nonce") != _nonce(verifier):
            raise UnauthorizedError("The provider's answer is for another sign-in. Try again.")
        return tokens

    async def renew(self, refresh_token: str) -> Tokens:
        return await self._exchange(grant_type="refresh_token", refresh_token=refresh_token)

    def _check(self, token: str, header: Claims, published: _Published) -> Claims | None:
        """None if none of the keys signed it."""
        for key in published.keys:
            if key.algorithm_name != header["alg"] or header.get("kid") not in (None, key.key_id):
                continue
            try:
                claims: Claims = jwt.decode(
                    token,
                    key,
                    ALGORITHMS,
                    {"require": ["exp", "sub"], "enforce_minimum_key_length": True},
                    audience=self.settings.audiences,
                    issuer=self.settings.issuer,
                    leeway=_CLOCK_SKEW_SECONDS,
                )
                # The leeway is for a token that seems to come from the future, and lengthens none.
                claims["exp"] = min(int(claims["exp"]), _LATEST_EXPIRY)
                if claims["exp"] <= time.time():
                    raise jwt.ExpiredSignatureError
                if not claims["sub"]:
                    raise jwt.MissingRequiredClaimError("sub")
            except jwt.InvalidSignatureError:
                continue
            except jwt.PyJWTError as error:
                raise UnauthorizedError(self._why_not(error)) from None
            return claims
        return None

    def _why_not(self, error: jwt.PyJWTError) -> str:
        match error:
            case jwt.ExpiredSignatureError():
                return "The token has expired. Sign in again, or get a new one."
            case jwt.InvalidAudienceError():
                wanted = " or ".join(self.settings.audiences)
                return f"The token is for another audience. Its aud must name {wanted}."
            case jwt.ImmatureSignatureError():
                return "The token is not valid yet. Check this server's clock, and the provider's."
        return f"The token is refused: {str(error).rstrip('.')}."

    async def _current(self) -> _Published:
        if self._age() > _FRESH_SECONDS:
            fetching = self._fetch_again()
            # Once the provider is known to be down, calls go on with the keys at hand.
            if not self._failure or self._age() > _USABLE_SECONDS:
                await asyncio.shield(fetching)
        if not self._published or self._age() > _USABLE_SECONDS:
            raise UnavailableError(self._failure)
        return self._published

    def _age(self) -> float:
        return time.monotonic() - self._published.at if self._published else math.inf

    def _fetch_again(self) -> asyncio.Task[None]:
        """Anyone can send a token with an unknown key, so fetches are shared and spaced out."""
        if not self._fetching or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> None:
        await asyncio.sleep(max(0, self._fetched_at + _PAUSE_SECONDS - time.monotonic()))
        try:
            self._published, self._failure = await self._read_published(), None
        except UnavailableError as error:
            if str(error) != self._failure:
                logger.warning("%s", error)
            self._failure = str(error)
        finally:
            self._fetched_at = time.monotonic()

    async def _read_published(self) -> _Published:
        issuer = self.settings.issuer
        try:
            address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
            discovery = _Discovery.model_validate_json(await self._get(address))
            if discovery.issuer != issuer:
                raise _unusable(
                    f"it calls itself {discovery.issuer}, and oidc.issuer is {issuer}. They must "
                    "be the same"
                )
            address = self._endpoint(discovery, "jwks_uri")
            listed = _KeySet.model_validate_json(await self._get(address)).keys
            # A key that names no algorithm serves each one of its type. PyJWT skips the misfits.
            usable = [
                key | {"alg": algorithm}
                for key in listed
                for algorithm in ALGORITHMS
                if key.get("alg", algorithm) == algorithm and key.get("use", "sig") == "sig"
            ]
            return _Published(discovery, jwt.PyJWKSet(usable).keys, time.monotonic())
        except ValidationError as error:
            raise _unusable(f"{address} is not what OpenID asks for ({describe(error)})") from None
        except jwt.PyJWTError:
            raise _unusable(f"{address} lists no public signing key") from None

    def _endpoint(self, discovery: _Discovery, name: str) -> str:
        address: str = getattr(discovery, name)
        if not is_secure(address):
            raise _unusable(f"its {name} is missing, or is not an https:// address")
        return address

    async def _get(self, address: str) -> bytes:
        response = await self._send("GET", address)
        if response.status_code != 200:
            raise _unusable(f"{address} answered {response.status_code}")
        return response.content

    async def _exchange(self, **form: str) -> Tokens:
        discovery, headers = (await self._current()).discovery, {}
        client, secret = self.settings.client_id or "", self.settings.client_secret
        if not secret:
            form["client_id"] = client
        elif "client_secret_basic" in discovery.token_endpoint_auth_methods_supported:
            pair = f"{quote(client, safe='')}:{quote(secret.get_secret_value(), safe='')}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        else:
            form |= {"client_id": client, "client_secret": secret.get_secret_value()}
        address = self._endpoint(discovery, "token_endpoint")
        async with self._exchanges:
            response = await self._send("POST", address, data=form, headers=headers)
        if response.status_code in (400, 401, 403):
            raise UnauthorizedError(f"The provider refused the sign-in: {_reason(response)}.")
        if response.status_code != 200:
            raise _unusable(f"{address} answered {response.status_code}")
        try:
            return Tokens.model_validate_json(response.content)
        except ValidationError:
            raise UnauthorizedError("The provider gave no ID token. Sign in again.") from None

    async def _send(self, method: str, address: str, **given: Any) -> httpx.Response:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                return await self._http.request(method, address, **given)
        except TimeoutError:
            raise _unusable(f"{address} gave no answer in {_TIMEOUT_SECONDS} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) or type(error).__name__
            raise _unusable(f"{address} cannot be reached ({cause})") from None


def _unusable(cause: str) -> UnavailableError:
    return UnavailableError(f"The sign-in provider cannot be used: {cause}.")


def _reason(response: httpx.Response) -> str:
    try:
        refusal = response.json()
        words = filter(None, [refusal["error"], refusal.get("error_description")])
        return ", ".join(words)[:300].rstrip(".")
    except (ValueError, LookupError, TypeError):
        return f"status {response.status_code}"


def _digest(text: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


def _nonce(verifier: str) -> str:
    """Ties the code to the tab that holds the verifier, even at a provider that ignores PKCE."""
    return _digest(f"nonce {verifier}")
