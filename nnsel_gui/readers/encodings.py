"""Detects the encoding of text that declares none."""

import locale
import logging

from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.options import AmbiguousInputError

# bs4 logs a warning when no encoding fits. The readers report that themselves.
logging.getLogger("bs4.dammit").disabled = True


def detect_encoding(sample: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(sample, user_encodings=["utf-8", locale.getencoding()]).original_encoding or "utf-8"


def report_assumed_encoding(encoding: str, context: ReadContext) -> None:
    """Ask the user to confirm `encoding`, unless it is Unicode or the user chose it."""
    if not (context.options.encoding or encoding.startswith("utf")):
        cause = Message(t"{context.name} is not Unicode, so its encoding was assumed to be {encoding}.")
        advice = Message("If names or levels look wrong, choose the encoding.")
        context.assumptions.append(AmbiguousInputError(join_sentences(cause, advice), "encoding"))


def build_encoding_error(encoding: str, context: ReadContext) -> AmbiguousInputError:
    cause = Message(t"{context.name} is not valid {encoding} text. Choose its encoding.")
    return AmbiguousInputError(cause, "encoding")
