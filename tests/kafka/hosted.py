"""A broker with logins of every kind, ACLs, a topic policy and tiered storage."""

import base64
import json
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote_plus

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from deploy.local import downloads
from deploy.local.kafka import Kafka
from deploy.local.server import HOST, free_port
from tests.fleet.certificates import write_certificate
from tests.fleet.harness import PASSWORD

_SECURITY = "org.apache.kafka.common.security"
_OAUTH = f"{_SECURITY}.oauthbearer"


class HostedKafka(Kafka):
    """Everyone may do anything, apart from the SCRAM user `limited`."""

    def __init__(self, parent):
        super().__init__(parent)
        self.certificates = write_certificate(self.folder / "certificates")
        self.remote = self.folder / "remote"
        self.ports = {name: free_port() for name in ("SCRAM", "OAUTH", "IAM", "MUTUAL")}
        self._key = rsa.generate_private_key(65537, 2048)
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        (keys := self.folder / "jwks.json").write_text(
            json.dumps({"keys": [public | {"kid": "1"}]})
        )
        self.java_options = [f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys.as_uri()}"]
        self.plugins = [self._compiled(), downloads.kafka_tiered_storage()]
        self.format_options = [
            f"--add-scram=SCRAM-SHA-{bits}=[name={user},password={PASSWORD}]"
            for bits, user in ((256, "mei"), (512, "mei"), (512, "limited"))
        ]
        ports = {"PLAINTEXT": self.port, "CONTROLLER": self.controller_port, **self.ports}
        bearer = f'{_OAUTH}.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
        scram = f"{_SECURITY}.scram.ScramLoginModule required;"
        self.extra = f"""
            listeners={",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())}
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,\\
              SCRAM:SASL_SSL,OAUTH:SASL_SSL,IAM:SASL_SSL,MUTUAL:SSL
            ssl.keystore.type=PEM
            ssl.keystore.location={self.certificates}/both.pem
            ssl.truststore.type=PEM
            ssl.truststore.location={self.certificates}/cert.pem
            listener.name.mutual.ssl.client.auth=required
            sasl.enabled.mechanisms=OAUTHBEARER
            listener.name.scram.sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512
            listener.name.scram.scram-sha-256.sasl.jaas.config={scram}
            listener.name.scram.scram-sha-512.sasl.jaas.config={scram}
            listener.name.oauth.oauthbearer.sasl.jaas.config={bearer}
            listener.name.oauth.oauthbearer.sasl.server.callback.handler.class=\\
              {_OAUTH}.OAuthBearerValidatorCallbackHandler
            listener.name.oauth.oauthbearer.connections.max.reauth.ms=3600000
            sasl.oauthbearer.jwks.endpoint.url={keys.as_uri()}
            sasl.oauthbearer.jwt.validator.class={_OAUTH}.BrokerJwtValidator
            sasl.oauthbearer.expected.audience=kafka
            sasl.oauthbearer.clock.skew.seconds=0
            listener.name.iam.oauthbearer.sasl.jaas.config={bearer}
            listener.name.iam.oauthbearer.sasl.server.callback.handler.class=Hosted$Iam
            authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            super.users=User:ANONYMOUS;User:mei;User:CN=afterlog-test
            create.topic.policy.class.name=Hosted$Policy
            remote.log.storage.system.enable=true
            remote.log.storage.manager.class.name=\\
              org.apache.kafka.server.log.remote.storage.LocalTieredStorage
            rsm.config.dir={self.remote}
            remote.log.metadata.manager.listener.name=PLAINTEXT
            rlmm.config.remote.log.metadata.topic.replication.factor=1
            rlmm.config.remote.log.metadata.topic.num.partitions=1
            remote.log.manager.task.interval.ms=300
            log.retention.check.interval.ms=300
            log.initial.task.delay.ms=0
            log.segment.delete.delay.ms=0
        """

    def listener(self, name):
        """Its part of the `kafka` settings."""
        trusted = str(self.certificates / "cert.pem")
        return {"servers": f"{HOST}:{self.ports[name]}", "tls": True, "ca_file": trusted}

    def token(self, seconds, audience="kafka"):
        claims = {"sub": "mei", "aud": audience, "iat": int(time.time())}
        claims["exp"] = claims["iat"] + seconds
        return jwt.encode(claims, self._key, "RS256", {"kid": "1"})

    def _compiled(self):
        source, classes = Path(__file__).with_name("Hosted.java"), self.folder / "classes"
        compiler = Path(downloads.java()).with_name("javac")
        jars = downloads.kafka_jars() / "*"
        subprocess.run([compiler, "-proc:none", "-cp", jars, "-d", classes, source], check=True)
        return classes


@contextmanager
def token_server(broker):
    """Grants tokens to the client `mei`. Its `granted` lists them, and `seconds` is their life."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            login = base64.b64decode(self.headers["Authorization"].split()[1]).decode().split(":")
            wanted = {"grant_type": ["client_credentials"], "scope": ["kafka"]}
            status, answer = 401, {"error": "invalid_client"}
            if form == wanted and list(map(unquote_plus, login)) == ["mei", PASSWORD]:
                server.granted.append(broker.token(server.seconds))
                status = 200
                answer = {"access_token": server.granted[-1], "expires_in": server.seconds}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.granted, server.seconds = [], 3600
        server.url = f"http://{HOST}:{server.server_port}/token"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.shutdown()
