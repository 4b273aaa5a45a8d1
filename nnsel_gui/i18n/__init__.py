"""Translatable messages, message catalogues, and number and list formats."""

from nnsel_gui.i18n.message import DisplayText, Message, join_sentences, translate

__all__ = ["DisplayText", "Message", "join_sentences", "translate"]
