"""Any text gives a result or an InputError."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.expressions import ATOMS, FUNCTIONS, KEYWORDS, OPERATORS, TOKENS, build_checker

check_text = build_checker()


def extend_expression(inner):
    sampled_from = st.sampled_from
    return st.one_of(
        st.builds("{} {} {}".format, inner, sampled_from(OPERATORS), inner),
        st.builds("{}({})".format, sampled_from([*FUNCTIONS, "", "-", "!"]), inner),
        st.builds("{}({}, {})".format, sampled_from(FUNCTIONS), inner, inner),
        st.builds("{}({}, {} = {})".format, sampled_from(FUNCTIONS), inner, sampled_from(KEYWORDS), inner),
        st.builds("ifelse({}, {}, {})".format, inner, inner, inner),
    )


@settings(max_examples=300)
@given(st.recursive(st.sampled_from(ATOMS), extend_expression, max_leaves=6))
def test_grammatical_text(text):
    check_text(text)


@settings(max_examples=150)
@given(st.text() | st.lists(st.sampled_from(TOKENS), max_size=12).map("".join))
def test_any_text(text):
    check_text(text)
