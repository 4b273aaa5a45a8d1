"""Coverage-guided fuzzing of the layout of text. Needs atheris.

python -m tests.fuzz.reading -max_total_time=60 CORPUS_DIRECTORY tests/inputs
"""

import sys

_OPTIONS = [
    *[{}] * 4,
    *({"header_row": row} for row in (0, 2)),
    *({"separator": name} for name in ("aligned", "spaces", "comma")),
    *({"types": f"y={kind}"} for kind in ("number", "factor", "date")),
    {"first_row": 3, "footer_rows": 1, "short_rows": True, "row_names": True},
]


def main():
    import atheris

    with atheris.instrument_imports(include=["nnsel_gui.readers"]):
        from nnsel_gui.core.progress import run_to_completion
        from nnsel_gui.readers import ImportOptions, PastedText, iter_import_steps

    def fuzz_one_input(data):
        options = ImportOptions(**_OPTIONS[len(data) % len(_OPTIONS)])
        context = run_to_completion(iter_import_steps(PastedText(data.decode(errors="ignore")), options))
        if table := context.table:
            assert {len(column.values) for column in table.columns} == {table.row_count} != {0}
            assert len(table.by_name) == len(table.columns)
        else:
            assert str(context.error).endswith(".") and "\n" not in str(context.error)

    atheris.Setup([*sys.argv, "-max_len=400"], fuzz_one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
