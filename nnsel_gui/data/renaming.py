"""Renames columns, and renames or merges levels, in a data set and in the expressions that refer to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.cells import build_unknown_level_error, format_level
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.arguments import parse_constants
from nnsel_gui.data.expressions.parser import parse_expression, parse_formula_sides
from nnsel_gui.data.expressions.signatures import CONSTANTS, bind_arguments
from nnsel_gui.data.expressions.syntax import (
    Call,
    Name,
    Node,
    Number,
    OperatorChain,
    String,
    format_expression,
    rewrite_tree,
)
from nnsel_gui.data.overlay import check_columns
from nnsel_gui.data.time_index import IndexChoice, format_choice
from nnsel_gui.i18n import Message

type NameMap = Mapping[str, str]  # old name → new name, applied simultaneously
_LEVEL_PRESERVING_FUNCTIONS = ("I", "factor", "as.factor", "relevel", "lag")


@dataclass(frozen=True)
class Renaming:
    """The changed names of one edit. Text that doesn't refer to them, or can't be parsed, is returned unchanged."""

    columns: NameMap = field(default_factory=dict)
    levels: Mapping[str, NameMap] = field(default_factory=dict)  # by column

    def rename_column(self, name: str) -> str:
        return self.columns.get(name, name)

    def rename_level(self, column_name: str, level: str) -> str:
        return self.levels.get(column_name, {}).get(level, level)

    def rewrite_expression(self, text: str) -> str:
        try:
            node = parse_expression(text)
        except InputError:
            return text
        return text if (rewritten := self._rewrite_node(node)) == node else format_expression(rewritten)

    def rewrite_formula(self, text: str) -> str:
        try:
            sides = parse_formula_sides(text)
        except InputError:
            return text
        rewritten = tuple(map(self._rewrite_node, sides))
        return text if rewritten == sides else " ~ ".join(map(format_expression, rewritten))

    def find_level_map(self, node: Node) -> NameMap:
        """Return the renamed levels of the value of `node`."""
        match node:
            case Name(name):
                return self.levels.get(name, {})
            case Call("ifelse"):
                arguments = bind_arguments(node)
                return {**self.find_level_map(arguments["no"]), **self.find_level_map(arguments["yes"])}
            case Call(function) if function in _LEVEL_PRESERVING_FUNCTIONS:
                return self.find_level_map(bind_arguments(node)["x"])
        return {}

    def _rewrite_node(self, node: Node) -> Node:
        return rewrite_tree(node, self._substitute_node)

    def _substitute_node(self, node: Node) -> Node | None:
        match node:
            case Name(name) if name in self.columns:
                return Name(self.columns[name])
            case Name(name) if name in CONSTANTS and name in self.columns.values():
                raise InputError(Message(t"A formula or expression uses the constant {name}. Choose another name."))
            case OperatorChain((left, right), ("==" | "!=" | "%in%",)):
                operands = self._rewrite_operand(left, right), self._rewrite_operand(right, left)
                return replace(node, operands=operands)
            case Call("ifelse" | "relevel") if self.find_level_map(node):
                test = bind_arguments(node).get("test")

                def rewrite_argument(child: Node) -> Node:
                    return self._rewrite_node(child) if child is test else self._rewrite_operand(child, node)

                keywords = tuple((keyword, rewrite_argument(child)) for keyword, child in node.keywords)
                return Call(node.function, tuple(map(rewrite_argument, node.arguments)), keywords)
        return None

    def _rewrite_operand(self, node: Node, factor: Node) -> Node:
        """Rewrite `node`, whose literals are levels of `factor`."""
        level_map = self.find_level_map(factor)
        try:
            values = parse_constants(node) if level_map else []
        except InputError:  # not a literal
            values = []
        if not any(format_level(value) in level_map for value in values):
            return self._rewrite_node(node)
        levels = dict.fromkeys(level_map.get(level, level) for level in map(format_level, values))
        literals = tuple(map(String, levels))
        return literals[0] if isinstance(node, String | Number) or len(values) == 1 else Call("c", literals)


def rename_columns(data: Dataset, new_names: NameMap) -> tuple[Dataset, Renaming]:
    """Return `data` with the columns in `new_names` renamed, in its edits too."""
    check_columns(new_names, data.table.by_name)
    renaming = Renaming(columns=_normalize_names(new_names, Message("A column needs a name.")))
    rename, edits, used_names = renaming.rename_column, data.edits, set[str]()
    if "." in renaming.columns.values() or "." in renaming.columns:
        raise InputError(Message("“.” means every other column in a formula, so it can't be used in a renaming."))
    for name in map(rename, data.table.by_name):
        if name in used_names:
            raise InputError(Message(t"There is already a column “{name}”."))
        used_names.add(name)

    def rename_choice(choice: str, name: str | None) -> str:
        return choice if name is None else format_choice(rename(name))

    choice = data.index_choice
    choice = IndexChoice(rename_choice(choice.group, choice.group_name), rename_choice(choice.time, choice.time_name))
    names = zip(data.source.by_name, map(rename, data.named_source.by_name), strict=True)
    renamed = replace(data, index_choice=choice).with_edits(
        names=_drop_identities(names),
        levels=tuple(sorted((rename(name), old, new) for name, old, new in edits.levels)),
        cells=tuple(sorted((rename(name), row, value) for name, row, value in edits.cells)),
        computed=tuple((rename(name), renaming.rewrite_expression(text)) for name, text in edits.computed),
        kinds=tuple((rename(name), kind) for name, kind in edits.kinds),
        references=tuple((rename(name), level) for name, level in edits.references),
        filters=tuple(map(renaming.rewrite_expression, edits.filters)),
        weights=edits.weights and rename(edits.weights),
    )
    return renamed, renaming


def rename_levels(data: Dataset, name: str, new_levels: NameMap) -> tuple[Dataset, Renaming]:
    """Return `data` with levels of the factor `name` renamed. Levels that end with equal names are merged."""
    column, edits = data.get_column(name), data.edits
    if column.kind != "factor":
        raise InputError(Message(t"{name} is not a factor, so it has no levels."))
    known_levels = set(column.levels)
    if (unknown := next((level for level in new_levels if level not in known_levels), None)) is not None:
        raise build_unknown_level_error(name, unknown, column.levels)
    changes = _normalize_names(new_levels, Message("A level needs a name."), known_levels)
    if not changes:
        return data, Renaming()
    level_maps, changes_by_column = edits.level_maps, {name: changes}
    current = ((level, level_maps.get(name, {}).get(level, level)) for level in data.get_original_levels(name))
    level_maps[name] = {original: changes.get(level, level) for original, level in current}
    # A computed column that copies the levels of `name`, as ifelse() does, inherits their new names.
    for computed_name, node in data.overlay.definitions.items():
        if inherited := Renaming(levels=changes_by_column).find_level_map(node):
            before = level_maps.get(computed_name, {})
            after = level_maps[computed_name] = {inherited.get(old, old): new for old, new in before.items()}
            if data.get_column(computed_name).kind == "factor":
                changes_by_column[computed_name] = {before.get(a, a): after.get(b, b) for a, b in inherited.items()}
    renaming = Renaming(levels=changes_by_column)
    renamed = data.with_edits(
        levels=tuple(sorted((key, *pair) for key in level_maps for pair in _drop_identities(level_maps[key].items()))),
        cells=tuple(
            (key, row, changes.get(format_level(value), value) if key == name and value is not None else value)
            for key, row, value in edits.cells
        ),
        computed=tuple((key, renaming.rewrite_expression(text)) for key, text in edits.computed),
        references=tuple((key, renaming.rename_level(key, level)) for key, level in edits.references),
        filters=tuple(dict.fromkeys(map(renaming.rewrite_expression, edits.filters))),
    )
    # A level that only an edited cell holds sorts last once there is a level map, so it must be pinned.
    reference = renaming.rename_level(name, column.levels[0])
    is_reference_kept = renamed.get_column(name).levels[0] == reference
    return (renamed if is_reference_kept else renamed.with_reference(name, reference)), renaming


def _normalize_names(names: NameMap, empty_message: Message, existing: Iterable[str] = ()) -> dict[str, str]:
    """Collapse the whitespace of each new name that is not in `existing`, and drop the unchanged names."""
    verbatim = {*existing, *names}
    normalized = {old: new if new in verbatim else " ".join(new.split()) for old, new in names.items()}
    if not all(normalized.values()):
        raise InputError(empty_message)
    return dict(_drop_identities(normalized.items()))


def _drop_identities(pairs: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple((old, new) for old, new in pairs if old != new)
