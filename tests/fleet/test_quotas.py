"""A broker that throttles Afterlog slows it down, and breaks nothing."""

import os
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

import pytest
from aiokafka import AIOKafkaClient
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Array, Boolean, Float64, Int16, Int32, Schema, String

from afterlog.errors import UnavailableError
from afterlog.services.core.fleet_stores import kafka_layout
from afterlog.services.core.settings import load_settings
from afterlog.streams.log.kafka.connection import Access
from afterlog.streams.log.kafka.topics import open_logs
from afterlog.streams.log.port import Record
from tests.fleet.harness import PATIENCE, eventually

pytestmark = pytest.mark.fleet

TEXT = String("utf-8")
ENTITY = ("entity", Array(("type", TEXT), ("name", TEXT)))


class QuotasAltered(Response):
    API_KEY, API_VERSION = 49, 0
    SCHEMA = Schema(
        ("throttle_time_ms", Int32), ("entries", Array(("code", Int16), ("message", TEXT), ENTITY))
    )


class AlterQuotasFields(RequestStruct):
    API_KEY, API_VERSION, RESPONSE_TYPE = 49, 0, QuotasAltered
    SCHEMA = Schema(
        (
            "entries",
            Array(ENTITY, ("ops", Array(("key", TEXT), ("to", Float64), ("off", Boolean)))),
        ),
        ("validate_only", Boolean),
    )


class LimitReads(Request[AlterQuotasFields]):
    """aiokafka has no call that sets a quota."""

    API_KEY = 49

    def __init__(self, client, rate):
        self.entry = [("client-id", client)], [("consumer_byte_rate", rate, False)]

    def build(self, request_struct_class):
        return request_struct_class([self.entry], False)


@dataclass(frozen=True)
class NamedAccess(Access):
    """So that the quota holds for no other test."""

    name: str = ""

    def client_options(self):
        return Access.client_options(self) | {"client_id": self.name}


async def test_a_throttled_read_waits_or_names_the_quota(servers, settings, monkeypatch):
    real, throttled = AIOKafkaClient.send, []

    async def send(*arguments, **options):
        response = await real(*arguments, **options)
        if getattr(response, "topics", None) == [] and response.API_KEY == 1:
            throttled.append(response)
        return response

    async def is_throttled_and_whole():
        (stored,) = await log.read(0, 0, 1)
        assert stored.value == record.value
        return throttled

    monkeypatch.setattr(AIOKafkaClient, "send", send)
    access = NamedAccess([servers.kafka.address], PATIENCE, name=settings["kafka"]["prefix"])
    layout = kafka_layout(load_settings(**settings).kafka)
    record = Record(bytes(16), os.urandom(200_000))
    async with AsyncExitStack() as stack, servers.kafka_admin() as admin:
        log = (await open_logs(access, layout, stack)).events
        await log.append([record])
        await admin._send_request(LimitReads(access.name, 400_000))
        await eventually(is_throttled_and_whole, "a read is throttled")

        await admin._send_request(LimitReads(access.name, 100))
        hasty = (await open_logs(replace(access, timeout=10), layout, stack)).events
        with pytest.raises(UnavailableError, match="over its quota"):
            for _ in range(200):
                await hasty.read(0, 0, 1)
