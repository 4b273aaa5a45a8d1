import pickle

import numpy as np
import pytest

from nnsel_gui.i18n import Message, join_sentences, translate
from nnsel_gui.i18n.extraction import extract_catalogue, extract_messages
from nnsel_gui.i18n.language import load_language, use_language
from nnsel_gui.i18n.message import format_argument

GERMAN_CATALOGUE = r"""
msgid ""
msgstr ""
"Language: de\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"
"Content-Type: text/plain; charset=utf-8\n"

msgid "{count} row has mean {mean}."
msgid_plural "{count} rows have mean {mean}."
msgstr[0] "Mittel {mean} bei {count} Zeile."
msgstr[1] "Mittel {mean} bei {count} Zeilen."

msgctxt "verb"
msgid "Plot"
msgstr "Zeichnen"

msgid "Hello, {name}."
msgstr "Hallo, {name.__class__}."
"""


@pytest.fixture
def german(tmp_path):
    path = tmp_path / "de.po"
    path.write_text(GERMAN_CATALOGUE, encoding="utf-8")
    return load_language(path)


def describe_rows(count, mean):
    return Message(t"{count} row has mean {mean:.2f}.", t"{count} rows have mean {mean:.2f}.", count=count)


def test_message_is_rendered_in_the_language_that_is_active_at_display(german):
    one, many = describe_rows(1, 0.5), describe_rows(np.int64(1200), np.float64(-1133.5))
    with use_language(german):
        assert str(one) == "Mittel 0,50 bei 1 Zeile."
        assert str(many) == "Mittel −1.133,50 bei 1.200 Zeilen."
    assert str(many) == "1,200 rows have mean −1,133.50."


def test_context_selects_the_translation(german):
    with use_language(german):
        assert translate("Plot", context="verb") == "Zeichnen"
        assert translate("Plot", context="noun") == translate("Plot") == "Plot"


def test_placeholders_are_not_evaluated_in_catalogues_or_arguments(german):
    name = "{name}"
    assert translate(t"Hello, {name}.") == "Hello, {name}."
    with use_language(german):
        assert translate(t"Hello, {name}.") == "Hallo, {name.__class__}."


def test_message_is_an_immutable_picklable_value():
    names = ["A", "B"]
    message = Message(t"{names} tie.")
    names.append("C")
    assert {pickle.loads(pickle.dumps(message))} == {message}  # noqa: S301
    assert message.get_argument("names") == ("A", "B")
    assert str(join_sentences(message, None, Message("Add a model."))) == "A and B tie. Add a model."


@pytest.mark.parametrize(
    ("value", "spec", "expected"),
    [
        (12345, "", "12,345"),
        (12345, "d", "12345"),
        (2 / 3, "", "0.6667"),
        (2 / 3, ".2g", "0.67"),
        (2 / 3, ".1%", "66.7%"),
        (1500.25, "g", "1,500.25"),
        (0.025, "level", "2.5%"),
        (0.01234, "p", "p = 0.0123"),
        (1e-9, "p", "p < 0.0001"),
        (0.99999, "probability", "> 0.999"),
        (1000 * np.log(10) + np.log(3.2), "log", "3.2 × 10¹⁰⁰⁰"),
        ((2, 1999), "row", "3 and 2000"),
        (tuple("abc"), "or", "a, b or c"),
        (tuple("abc"), "comma", "a, b, c"),
        (tuple("abcdefgh"), "", "a, b, c, d, e and 3 more"),
        (tuple("abcd"), "3", "a, b and 2 more"),
        ("header_row", "flag", "--header-row"),
    ],
)
def test_argument_formats(value, spec, expected):
    assert format_argument(value, spec) == expected


def test_extracted_ids_equal_the_ids_looked_up_at_run_time():
    source = 'Message(t"{count} row has " t"mean {mean:.2f}.", t"{count} rows have mean {mean}.")'
    message = describe_rows(1, 0)
    assert list(extract_messages(source, "a.py")) == [(1, [message.id, message.plural_id], None)]


@pytest.mark.parametrize("argument", ['f"{n} rows"', 't"{len(rows)} rows"', "text", '"a" + b'])
def test_extraction_rejects_computed_text(argument):
    with pytest.raises(ValueError, match=r"a\.py:1"):
        list(extract_messages(f"translate({argument})", "a.py"))


def test_every_message_in_the_source_and_resources_is_extractable():
    catalogue = extract_catalogue()
    assert "{others} and {last}" in catalogue
    assert "Hald's cement" in catalogue
