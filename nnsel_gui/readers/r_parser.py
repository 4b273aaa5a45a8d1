"""Extends rdata's parser to skip what a saved workspace holds beside its tables: models, plots and functions."""

from typing import Any

from rdata.parser import RData, RObject, parse_data
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

# Type codes of R's serialisation format. See "Serialization Formats" in the manual R Internals.
_PAIRLIST, _CALL, _BYTECODE, _WEAK_REFERENCE, _RAW = 2, 6, 21, 23, 24
_ATTRIBUTED_PAIRLIST, _ATTRIBUTED_CALL, _REPEAT_REFERENCE, _REPEAT_DEFINITION = 239, 240, 243, 244
_PERSISTENT, _PACKAGE, _BASE_NAMESPACE, _UNBOUND_VALUE, _NULL = 247, 248, 250, 252, 254
_SKIPPED_TYPES = (_BYTECODE, _WEAK_REFERENCE, _RAW, _PERSISTENT, _PACKAGE, _BASE_NAMESPACE, _UNBOUND_VALUE)
_BYTECODE_CELL_TYPES = (_PAIRLIST, _CALL, _ATTRIBUTED_PAIRLIST, _ATTRIBUTED_CALL, _REPEAT_DEFINITION)
_HAS_ATTRIBUTES = 1 << 9


def parse_r_data(content: bytes) -> RData:
    """Parse an uncompressed rds or RData file, without expanding its compact vectors."""
    start = 5 if content.startswith(b"RDX") else 0
    if content[start : start + 2] != b"X\n":  # the rare ASCII and native formats
        return parse_data(content, expand_altrep=False)
    return _WorkspaceParser(
        memoryview(content)[start + 2 :], expand_altrep=False, altrep_constructor_dict={}
    ).parse_all()


class _WorkspaceParser(ParserXDR):
    def parse_int(self) -> int:
        if len(encoded := self.file.read(4)) < 4:
            raise EOFError
        return int.from_bytes(encoded, signed=True)

    def parse_R_object(self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None) -> Any:
        references = [] if reference_list is None else reference_list
        if (kind := self._peek_type()) == _PAIRLIST:
            return self._parse_pairlist(references)
        if kind not in _SKIPPED_TYPES:
            return super().parse_R_object(references)
        flags, placeholder = self.parse_int(), RObject(parse_r_object_info(_NULL), None, None)
        if kind == _BYTECODE:
            self.parse_int()  # the number of repeated cells
            self._skip_bytecode(references)
        elif kind == _RAW:
            self.file.read(self.parse_int())
        elif kind in (_PERSISTENT, _PACKAGE):
            self.parse_int()  # always 0
            self._parse_vector_value(references)
        if kind in (_PERSISTENT, _PACKAGE, _WEAK_REFERENCE):
            references.append(placeholder)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return placeholder

    def _peek_type(self) -> int:
        flags = self.parse_int()
        self.file.seek(-4, 1)
        return flags & 0xFF

    def _parse_pairlist(self, references: list[RObject]) -> RObject:
        """Parse the elements in a loop, since rdata's recursion fails on a workspace of a thousand objects."""
        cells = []
        while self._peek_type() == _PAIRLIST:
            info = parse_r_object_info(self.parse_int())
            attributes = self.parse_R_object(references) if info.attributes else None
            tag = self.parse_R_object(references) if info.tag else None
            cells.append((info, attributes, tag, self.parse_R_object(references)))
        tail = self.parse_R_object(references)
        for info, attributes, tag, value in reversed(cells):
            tail = RObject(info, (value, tail), attributes, tag)
        return tail

    def _skip_bytecode(self, references: list[RObject]) -> None:
        self.parse_R_object(references)  # the instructions
        for _ in range(self.parse_int()):
            if (kind := self.parse_int()) == _BYTECODE:
                self._skip_bytecode(references)
            else:
                self._skip_bytecode_constant(kind, references)

    def _skip_bytecode_constant(self, kind: int, references: list[RObject]) -> None:
        while kind in _BYTECODE_CELL_TYPES:
            if kind == _REPEAT_DEFINITION:
                self.parse_int()  # its index
                kind = self.parse_int()
            if kind in (_ATTRIBUTED_PAIRLIST, _ATTRIBUTED_CALL):
                self.parse_R_object(references)
            self.parse_R_object(references)  # the tag
            self._skip_bytecode_constant(self.parse_int(), references)
            kind = self.parse_int()
        if kind == _REPEAT_REFERENCE:
            self.parse_int()
        else:
            self.parse_R_object(references)
