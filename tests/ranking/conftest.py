import pytest

from afterlog.projections.embedding.hub import DEFAULT_MODEL
from afterlog.projections.embedding.loading import load_embedder


@pytest.fixture
def embedder():
    return load_embedder(DEFAULT_MODEL)


@pytest.fixture(params=[DEFAULT_MODEL, "none"])
def any_embedder(request):
    """The real model, and then none."""
    return load_embedder(request.param)
