"""A searchable offline viewer of the manual."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QColor, QImage, QKeySequence, QTextCursor, QTextDocument
from PySide6.QtWidgets import QGridLayout, QLineEdit, QListWidget, QTextBrowser, QTextEdit, QWidget

from nnsel_gui.i18n import Message, translate
from nnsel_gui.presentation.manual import MANUAL_DIRECTORY, load_manual_pages, search_manual
from nnsel_gui.ui.widgets import Label, create_action

_PARAGRAPH_GAP = 6
_IMAGE_WIDTH = 680


class HelpWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle(translate("nnsel Help"))
        self._page_names = list(load_manual_pages())
        self.search_field = QLineEdit(placeholderText=translate("Search"), clearButtonEnabled=True)
        self.search_field.setAccessibleName(translate("Search the manual"))
        self.page_list, self.no_match_label = QListWidget(), Label(role="note")
        self.page_list.setWordWrap(True)
        self.page_list.setSpacing(2)
        self.page_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.page_list.setAccessibleName(translate("Pages"))
        self.browser = QTextBrowser(openLinks=False, searchPaths=[str(MANUAL_DIRECTORY)])
        self.browser.setAccessibleName(translate("Help text"))
        self.browser.document().setDocumentMargin(16)
        layout = QGridLayout(self)
        for row, widget in enumerate((self.search_field, self.no_match_label, self.page_list)):
            layout.addWidget(widget, row, 0)
        layout.addWidget(self.browser, 0, 1, 3, 1)
        layout.setColumnStretch(0, 1)
        layout.setColumnStretch(1, 4)
        self.resize(QSize(1080, 680).boundedTo(self.screen().availableSize() * 0.92))
        self.search_field.textChanged.connect(self._list_matches)
        self.search_field.returnPressed.connect(self._find_next_match)
        self.page_list.currentRowChanged.connect(self._on_page_selected)
        self.browser.anchorClicked.connect(self._on_link_clicked)
        self.addAction(create_action(self, "", self.search_field.setFocus, QKeySequence.StandardKey.Find))
        self.addAction(create_action(self, "", self.close, "Esc"))
        self._list_matches()

    def open_page(self, name: str = "") -> None:
        if name in load_manual_pages():
            self.search_field.clear()
            self.page_list.setCurrentRow(self._page_names.index(name))
        self.show()
        self.raise_()
        self.activateWindow()

    def _list_matches(self) -> None:
        self._page_names = search_manual(self.search_field.text())
        self.page_list.clear()
        self.page_list.addItems([load_manual_pages()[name].title for name in self._page_names])
        self.no_match_label.set_message("" if self._page_names else Message("No page contains all of these words."))
        self.page_list.setCurrentRow(0)

    def _on_page_selected(self, row: int) -> None:
        if not 0 <= row < len(self._page_names):
            return
        document = self.browser.document()
        dialect = QTextDocument.MarkdownFeature
        features = dialect.MarkdownDialectGitHub | dialect.MarkdownNoHTML
        document.setMarkdown(load_manual_pages()[self._page_names[row]].text, features)
        self._format_document(document)
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)
        self._highlight_matches(document)
        self._find_next_match()

    def _format_document(self, document: QTextDocument) -> None:
        """Set heading margins and cell padding, and scale images to `_IMAGE_WIDTH`."""
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        while True:
            if (block := cursor.blockFormat()).headingLevel():
                block.setTopMargin(3 * _PARAGRAPH_GAP * bool(cursor.position()))
                block.setBottomMargin(_PARAGRAPH_GAP)
                cursor.setBlockFormat(block)
            if table := cursor.currentTable():
                table_format = table.format()
                table_format.setCellPadding(4)
                table.setFormat(table_format)
            for span in cursor.block().textFormats():
                if (image := span.format.toImageFormat()).isValid():
                    image.setWidth(_IMAGE_WIDTH)
                    self._scale_image(image.name())
                    selection = QTextCursor(document)
                    selection.setPosition(start := cursor.block().position() + span.start)
                    selection.setPosition(start + 1, QTextCursor.MoveMode.KeepAnchor)
                    selection.setCharFormat(image)
                    break
            if not cursor.movePosition(QTextCursor.MoveOperation.NextBlock):
                break
        cursor.endEditBlock()

    def _scale_image(self, name: str) -> None:
        width = round(_IMAGE_WIDTH * self.devicePixelRatioF())
        image = QImage(str(MANUAL_DIRECTORY / name))
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        resource_type = QTextDocument.ResourceType.ImageResource
        self.browser.document().addResource(resource_type, QUrl(name), image)

    def _highlight_matches(self, document: QTextDocument) -> None:
        highlights = []
        for word in (word for word in self.search_field.text().split() if len(word) > 1):
            match = document.find(word)
            while not match.isNull():
                highlight = QTextEdit.ExtraSelection()
                highlight.cursor = match
                highlight.format.setBackground(QColor(240, 200, 0, 110))
                highlights.append(highlight)
                match = document.find(word, match)
        self.browser.setExtraSelections(highlights)

    def _find_next_match(self) -> None:
        """Select the next match of the search phrase, or of its longest word if the phrase is absent."""
        words, document = self.search_field.text().split(), self.browser.document()
        if not words:
            return
        phrase = " ".join(words)
        query = max(words, key=len) if document.find(phrase).isNull() else phrase
        if not self.browser.find(query):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(query)
        scroll_bar = self.browser.verticalScrollBar()
        scroll_bar.setValue(scroll_bar.value() + self.browser.cursorRect().top() - self.browser.height() // 3)

    def _on_link_clicked(self, link: QUrl) -> None:
        if link.isRelative():
            self.open_page(Path(link.path()).name)
