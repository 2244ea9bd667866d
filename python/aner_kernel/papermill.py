"""Teaches papermill to write parameters in Aner.

papermill has no entry point for translators. It loads every engine as it starts, so importing this one registers ours.
"""

import math
import re
from typing import Any

from papermill.engines import NBClientEngine
from papermill.exceptions import PapermillException
from papermill.models import Parameter
from papermill.translators import Translator, papermill_translators

ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
NAME = r"[^\W\d]\w*"
DECLARATION = re.compile(
    rf"""^[ \t]*var\s+(?P<name>{NAME}) \s* (?::\s*(?P<type>[^=\n]+?))? \s*=\s*
         (?P<default>(?:"(?:\\.|[^"\\])*"|[^"\n])+?) [ \t;]* (?://[ \t]*(?P<help>.*?))? \r?$""",
    re.MULTILINE | re.VERBOSE,
)


def escape(character: str) -> str:
    if "\ud800" <= character <= "\udfff":
        raise PapermillException(f"an Aner String is UTF-8, and cannot hold {character!a}")
    return ESCAPES.get(character) or (character if character.isprintable() else f"\\u{{{ord(character):X}}}")


class AnerTranslator(Translator):
    """Assigns to the names that the parameters cell declares with var, so that Aner checks each name and type."""

    @classmethod
    def translate_escaped_str(cls, str_val: object) -> str:
        return '"' + "".join(map(escape, str(str_val))) + '"'

    @classmethod
    def translate_none(cls, val: None) -> str:
        raise PapermillException("Aner has no None; leave the parameter out to keep its default")

    @classmethod
    def translate_float(cls, val: float) -> str:
        if math.isfinite(val):
            return repr(float(val))
        return "(0.0 / 0.0)" if math.isnan(val) else f"({math.copysign(1, val)} / 0.0)"

    @classmethod
    def translate_list(cls, val: list[Any]) -> str:
        return f"List({', '.join(map(cls.translate, val))})"

    @classmethod
    def translate_dict(cls, val: dict[Any, Any]) -> str:
        raise PapermillException("Aner has no literal for a Dictionary; pass its entries as parameters of their own")

    @classmethod
    def comment(cls, cmt_str: str) -> str:
        return f"// {cmt_str}".strip()

    @classmethod
    def assign(cls, name: str, str_val: str) -> str:
        if not re.fullmatch(NAME, name):
            raise PapermillException(f"the parameter {name!r} is not an Aner name")
        return f"{name} = {str_val}"

    @classmethod
    def inspect(cls, parameters_cell: dict[str, Any]) -> list[Parameter]:
        return [
            Parameter(found["name"], found["type"] or "None", found["default"], found["help"] or "")
            for found in DECLARATION.finditer(parameters_cell["source"])
        ]


class AnerEngine(NBClientEngine):
    """papermill's usual engine. Nobody needs to choose it."""


papermill_translators.register("aner", AnerTranslator)
