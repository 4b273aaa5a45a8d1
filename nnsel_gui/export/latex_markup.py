"""Text and tables in LaTeX. All user text is escaped."""

import re
import unicodedata
from collections.abc import Iterator

from nnsel_gui.export.tables import FormattedCell, FormattedColumn, FormattedTable, format_table, to_single_line
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.page import ResultTable

_LINE_WIDTH, _PADDING = 94, 2.5  # the text width and the gap between columns, in \small characters
_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_MATH_SYMBOLS = {
    **{chr(ord("α") + index): f"\\{name}" for index, name in enumerate(_GREEK_NAMES.split()) if name != "-"},
    "Γ": r"\Gamma", "Δ": r"\Delta", "Θ": r"\Theta", "Λ": r"\Lambda", "Π": r"\Pi", "Σ": r"\Sigma",
    "Φ": r"\Phi", "Ψ": r"\Psi", "Ω": r"\Omega", "ℓ": r"\ell", "∞": r"\infty", "√": r"\surd",
    "×": r"\times", "±": r"\pm", "·": r"\cdot", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx",
    "≠": r"\neq", "~": r"\sim", "∝": r"\propto", "∈": r"\in", "→": r"\rightarrow",
    "←": r"\leftarrow", "✓": r"\surd", "●": r"\bullet",
    "−": "-", "<": "<", ">": ">", "|": "|", "′": "'",
}  # fmt: skip
_REPLACEMENTS = str.maketrans(
    {
        **{char: f"\\ensuremath{{{symbol}}}" for char, symbol in _MATH_SYMBOLS.items()},
        **{char: f"\\{char}" for char in "&%$#_{}"},
        # After \\, LaTeX would parse these as its optional arguments.
        **{char: f"{{{char}}}" for char in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "\N{THIN SPACE}": r"\,",
        "\N{NARROW NO-BREAK SPACE}": r"\,",
    }
)
_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0303": "tilde"}
_SCRIPT_PATTERNS = {"textsuperscript": "[⁰¹²³⁴-⁹⁺⁻ⁿ]+", "textsubscript": "[₀-₉₊₋ₐ-ₜᵢⱼ]+"}
_SCRIPT_OR_ACCENT = re.compile(f"({'|'.join(_SCRIPT_PATTERNS.values())}|.[{''.join(_ACCENTS)}]|[ŷȳ])")


def escape_latex(text: str) -> str:
    parts = _SCRIPT_OR_ACCENT.split(unicodedata.normalize("NFC", to_single_line(text)))
    return "".join(
        _escape_script_or_accent(part) if index % 2 else _escape_plain_text(part) for index, part in enumerate(parts)
    )


def _escape_plain_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_REPLACEMENTS))


def _escape_script_or_accent(text: str) -> str:
    """Escape a run of superscripts or subscripts, or one symbol with a combining accent."""
    decomposed = unicodedata.normalize("NFKD", text)
    for command, pattern in _SCRIPT_PATTERNS.items():
        if re.fullmatch(pattern, text):
            return f"\\{command}{{{_escape_plain_text(decomposed)}}}"
    base = decomposed[0] if decomposed[0].isascii() and decomposed[0].isalpha() else _MATH_SYMBOLS.get(decomposed[0])
    return f"\\ensuremath{{\\{_ACCENTS[decomposed[-1]]}{{{base}}}}}" if base else _escape_plain_text(text)


def format_latex_table(table: ResultTable) -> str:
    """Format `table` as a `table` float."""
    formatted, packages = format_table(table), r"\usepackage{array,booktabs}"
    lines = [f"% {Message(t'Needs {packages}')}", r"\begin{table}", r"\centering\small"]
    lines.append(f"\\caption{{{escape_latex(formatted.title)}}}\\smallskip")
    for panel in split_latex_panels(formatted):
        lines += [f"\\begin{{tabular}}{{{format_column_specs(panel)}}}", *format_header_lines(panel)]
        lines += [*format_body_lines(panel), r"\bottomrule", r"\end{tabular}\par\medskip"]
    return "\n".join([*lines, *format_note_lines(formatted), r"\end{table}", ""])


def split_latex_panels(table: FormattedTable) -> list[FormattedTable]:
    return table.fit_to_width([column.width for column in table.columns], _PADDING, _LINE_WIDTH)


def format_column_specs(table: FormattedTable) -> str:
    def format_spec(column: FormattedColumn) -> str:
        if (text_width := column.allocated_width - _PADDING) < column.width - 0.5:
            return f">{{\\raggedright\\arraybackslash}}p{{{text_width / _LINE_WIDTH:.3f}\\linewidth}}"
        return "r" if column.is_numeric else "l"

    return "".join(map(format_spec, table.columns))


def format_header_lines(table: FormattedTable) -> list[str]:
    def format_title(column: FormattedColumn) -> str:
        lines = [escape_latex(line) for line in column.title_lines]
        if len(lines) < 2:
            return "".join(lines)
        stacked_lines, alignment = r" \\ ".join(lines), "r" if column.is_numeric else "l"
        return f"\\begin{{tabular}}[b]{{@{{}}{alignment}@{{}}}}{stacked_lines}\\end{{tabular}}"

    return [r"\toprule", " & ".join(map(format_title, table.columns)) + r" \\", r"\midrule"]


def format_body_lines(table: FormattedTable) -> Iterator[str]:
    def format_cell(cell: FormattedCell, column: FormattedColumn) -> str:
        text = f"\\textbf{{{escape_latex(cell.text)}}}" if cell.is_best else escape_latex(cell.text)
        mark = f"\\textsuperscript{{{cell.mark}}}" * bool(cell.mark)
        return text + (f"\\rlap{{{mark}}}" if mark and column.is_numeric else mark)

    return (" & ".join(map(format_cell, row, table.columns, strict=True)) + r" \\" for row in table.rows)


def format_note_lines(table: FormattedTable) -> list[str]:
    notes = [escape_latex(table.legend)] * bool(table.legend)
    notes += [f"\\textsuperscript{{{mark}}}\\,{escape_latex(n)}" for mark, n in table.footnotes]
    return [f"{{\\footnotesize\\raggedright\\noindent {note}\\par}}" for note in notes]
