"""A real OpenID provider on loopback, with a small company's accounts, and rules for them."""

import json
import os
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from deploy.local.downloads import MissingProgramError, oidc_provider

API = "https://memory.example.com"
SECRET = "s3cret: +/%&="
ACCOUNTS = {
    "ana": {"email": "ana@example.com", "email_verified": True, "groups": ["staff", "leads"]},
    "bo": {"email": "bo@example.com", "groups": ["staff", "nurses"], "org": "别家"},
    "ops": {"email": "ops@example.com", "groups": ["platform"]},
    "mei": {"email": "mei@example.org", "groups": ["customers"], "customer_id": 4711},
    "guest": {"email": "guest@example.com", "groups": ["canteen"]},
}
RULES = [
    {"when": {"groups": "platform"}, "role": "operator"},
    {"when": {"groups": "leads"}, "role": "admin"},
    {"when": {"groups": "staff"}, "role": "auditor", "tenant_claim": "org"},
    {"when": {"groups": "customers"}, "role": "agent", "user_claim": "customer_id"},
    {"when": {"client_id": "bot", "scope": "memory:write"}, "role": "agent"},
    {"when": {"groups": "nurses"}, "grants": ["sensitive:health"]},
]


def new_key(algorithm="RS256"):
    """A private JWK."""
    if algorithm == "ES256":
        key = ec.generate_private_key(ec.SECP256R1())
    else:
        key = rsa.generate_private_key(65537, 2048)
    jwk = jwt.get_algorithm_by_name(algorithm).to_jwk(key, as_dict=True)
    jwk.pop("key_ops", None)
    return jwk | {"kid": uuid.uuid4().hex}


class Provider:
    def __init__(self, process):
        self._process, self.key = process, new_key()
        self._consoles = []
        self._signers = {}
        self.configure()

    def register(self, url):
        self._consoles.append(f"{url}/")
        self.configure()

    def configure(self, **changes):
        """What is not named goes back to its default."""
        methods = changes.get("methods", ["client_secret_basic", "none"])
        confidential = {"client_secret": SECRET, "token_endpoint_auth_method": methods[0]}
        console = {
            "redirect_uris": self._consoles or ["http://127.0.0.1/"],
            "grant_types": ["authorization_code", "refresh_token"],
        }
        bot = {"grant_types": ["client_credentials"], "redirect_uris": [], "response_types": []}
        clients = [
            {"client_id": "afterlog", **confidential, **console},
            {"client_id": "public", "token_endpoint_auth_method": "none", **console},
            {"client_id": "bot", **confidential, **bot},
        ]
        given = {"keys": [self.key], "clients": clients, "accounts": ACCOUNTS, "methods": methods}
        given |= {"seconds": 3600, "refresh": True, **changes}
        print(json.dumps(given), file=self._process.stdin, flush=True)
        self.issuer = self._process.stdout.readline().strip()
        assert self.issuer, "the provider has stopped"

    def settings(self, **changes):
        client = {"client_id": "afterlog", "client_secret": SECRET}
        return {"issuer": self.issuer, **client, "audience": API, "rules": RULES, **changes}

    def requests(self, path):
        return httpx.get(f"{self.issuer}/requests", trust_env=False).json().get(path, 0)

    def access_token(self, resource=API, scope="memory:read memory:write"):
        """A service's own, by the client credentials grant."""
        form = {"grant_type": "client_credentials", "resource": resource, "scope": scope}
        login = "bot", quote(SECRET, safe="")
        answer = httpx.post(f"{self.issuer}/token", data=form, auth=login, trust_env=False).json()
        return answer["access_token"]

    def authorize(self, url, account):
        """Does what a browser would at the provider, and gives the query that it returns with."""
        with httpx.Client(trust_env=False) as browser:
            for _ in range(3):
                url = httpx.URL(self.issuer).join(browser.get(url).headers["location"])
                if url.path.startswith("/interaction/"):
                    url = url.copy_add_param("account", account)
            return dict(url.params)

    def signed(self, claims, key=None, algorithm="RS256", headers=None):
        """For claims and faults that this provider cannot be made to issue."""
        key = key or self.key
        usual = {"iss": self.issuer, "aud": API, "sub": "someone", "exp": int(time.time()) + 3600}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        name = json.dumps(key)
        if name not in self._signers:  # Loading an RSA key checks it, which is slow.
            self._signers[name] = jwt.PyJWK(key, algorithm).key
        headers = {"kid": key["kid"]} if headers is None else headers
        return jwt.encode(claims, self._signers[name], algorithm, headers)


@contextmanager
def running_provider():
    try:
        folder = oidc_provider()
    except MissingProgramError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
    command = ["node", Path(__file__).with_suffix(".mjs"), folder]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Provider(process)
        finally:
            process.terminate()


def outlast(token):
    """Waits until it has expired."""
    expiry = jwt.decode(token, options={"verify_signature": False})["exp"]
    time.sleep(max(0, expiry - time.time()) + 0.01)
