"""Behaviour tests use only the public interface, and run once in each mode."""

import uuid

import pytest

from afterlog import Memory


@pytest.fixture(scope="module", params=["embedded"])
def memory(request, tmp_path_factory):
    """Shared by a module's tests, which keep apart by using the `user` fixture."""
    with Memory(tmp_path_factory.mktemp("store")) as memory:
        yield memory


@pytest.fixture
def user():
    return f"customer-{uuid.uuid4().hex[:12]}"
