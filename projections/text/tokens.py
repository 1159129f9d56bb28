"""Counting text in the units that budgets are set in."""

import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from afterlog.api.ids import well_formed_text
from afterlog.errors import InvalidInputError

DEFAULT_TOKENIZER = "o200k_base"
TOKENIZERS = (DEFAULT_TOKENIZER, "cl100k_base", "characters")

_LINE_OF_ITS_OWN = re.compile(r"\n(?=[#-]|  [a-z-])")
"""Both tokenizers end a token at such a line break, whatever stands before it."""


def token_counter(name: str = DEFAULT_TOKENIZER) -> Callable[[str], int]:
    """An exact, thread-safe counter that takes any string. `<|endoftext|>` is ordinary text."""
    if name not in TOKENIZERS:
        raise InvalidInputError(f"Unknown tokenizer {name!r}. Use one of: {', '.join(TOKENIZERS)}.")
    return len if name == "characters" else _bpe_counter(name)


def countable_parts(text: str) -> list[str]:
    """Cuts a text before its headings and bullets. The parts' counts add up to its own."""
    *lines, last = _LINE_OF_ITS_OWN.split(text)
    return [*(line + "\n" for line in lines), last]


@cache
def _bpe_counter(name: str) -> Callable[[str], int]:
    tokenizer = _rust_bindings().tokenizer_for_encoding(name)

    def count(text: str) -> int:
        try:
            return int(tokenizer.count(text))
        except UnicodeEncodeError:
            return int(tokenizer.count(well_formed_text(text)))

    return count


@cache
def _rust_bindings() -> ModuleType:
    """The tokenizers under `bpe_openai`, which have no limit and take linear time.

    The package's own Encoding refuses long texts, and importing it spends most of a second on
    second copies of the vocabularies. So its extension is loaded without it.
    """
    name, package = "bpe_openai._bindings", find_spec("bpe_openai")
    spec = package and PathFinder.find_spec(name, package.submodule_search_locations)
    if name in sys.modules or not (spec and spec.loader):
        return import_module(name)
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
