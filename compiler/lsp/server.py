"""Takes the editor's messages. This thread only notes edits and passes work on, so typing never waits."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from ..base.budget import LimitError
from ..base.diagnostics import InputError
from ..base.effort import Effort
from ..driver.supervisor import Limits, supervise
from . import colours, completion, formatting, hover, navigation, renaming
from .analysis import Analysis, real
from .document import Document
from .positions import Locator
from .review import Resources, Review
from .workspace import OpenFile, Snapshot, UseIndex

_SOLVERS = 2  # At once, however many files are saved together.
_READS_USERS = (types.TEXT_DOCUMENT_REFERENCES, types.TEXT_DOCUMENT_RENAME)

_Answer = Callable[[Document, Any], object]


def serve(effort: Effort, seconds: float | None, memory: int) -> int:
    """Until the editor leaves. The status is 0 if it first asked the server to shut down."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not pass for a message.
    session = EditorSession(
        Resources(effort, seconds, memory, threading.Semaphore(), threading.Semaphore(_SOLVERS))
    )
    gc.freeze()  # So that a collection takes a few milliseconds.
    session.server.start_io(sys.stdin.buffer, output)
    return 0 if session.is_shut_down else 1


def _path(uri: str) -> Path:
    """A buffer that has no file yet is taken to be in the current folder."""
    return Path(to_fs_path(uri) or quote(uri, safe="")).absolute()


class EditorSession:
    def __init__(self, resources: Resources) -> None:
        # Tasks are short, and pygls counts lines otherwise than editors when it applies a partial change.
        self.server = LanguageServer("teamc", version("teamc"), types.TextDocumentSyncKind.Full)
        self.is_shut_down = False
        self._resources = resources
        self._index = UseIndex((), ())
        self._snapshot = Snapshot((), self._index)
        self._reviews: dict[str, Review] = {}
        self._last_sound: dict[str, Analysis] = {}

        self._on(types.TEXT_DOCUMENT_DID_OPEN, self._opened)
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, self._edited)
        self._on(types.TEXT_DOCUMENT_DID_SAVE, self._saved)
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)
        self._on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._changed_on_disk)
        self._on(types.SHUTDOWN, self._shut_down)
        self._on(types.TEXT_DOCUMENT_CODE_ACTION, self._fixes, types.CodeActionOptions(["quickfix"]))
        self._answer(
            types.TEXT_DOCUMENT_COMPLETION, completion.completions, types.CompletionOptions(['"', "/"])
        )
        self._answer(types.TEXT_DOCUMENT_DEFINITION, navigation.definition)
        self._answer(types.TEXT_DOCUMENT_REFERENCES, navigation.references)
        self._answer(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, navigation.highlights)
        self._answer(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, navigation.outline)
        self._answer(types.TEXT_DOCUMENT_PREPARE_RENAME, renaming.prepare_rename)
        self._answer(types.TEXT_DOCUMENT_RENAME, renaming.rename)
        self._answer(types.TEXT_DOCUMENT_FORMATTING, formatting.formatting)
        self._answer(types.TEXT_DOCUMENT_HOVER, self._hover)
        self._answer(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, colours.colours, colours.LEGEND)

    def _on(self, method: str, handle: Callable[[Any], object], options: object = None) -> None:
        def handler(params: Any) -> object:  # pygls marks what it is given, which a method does not allow.
            return handle(params)

        self.server.feature(method, options)(handler)

    def _answer(self, method: str, answer: _Answer, options: object = None) -> None:
        def work(document: Document, params: Any) -> object:
            with self._resources.context().entered():
                return supervise(partial(answer, document, params), Limits(self._resources.seconds))

        async def handler(params: Any) -> object:
            if method in _READS_USERS:
                self._refresh(rereads_disk=True)
            document = self._document(params.text_document.uri)
            if document.key not in self._snapshot.buffers:
                return None
            try:
                return await asyncio.get_running_loop().run_in_executor(None, work, document, params)
            except (renaming.RefusalError, InputError, LimitError) as error:
                raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None

        self.server.feature(method, options)(handler)

    def _document(self, uri: str) -> Document:
        units = self.server.workspace.position_codec.client_num_units
        return Document(_path(uri), self._snapshot, Locator(units, self._snapshot.uri))

    def _refresh(self, *, rereads_disk: bool) -> None:
        workspace = self.server.workspace
        files = [
            OpenFile(each.uri, _path(each.uri), each.source) for each in workspace.text_documents.values()
        ]
        if rereads_disk:
            roots = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri]
            self._index = UseIndex((_path(uri) for uri in roots if uri), (file.path.parent for file in files))
        self._snapshot = Snapshot(files, self._index)

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        self._refresh(rereads_disk=True)
        self._review_readers(params.text_document.uri)
        self._review(params.text_document.uri)

    def _edited(self, params: types.DidChangeTextDocumentParams) -> None:
        self._refresh(rereads_disk=False)
        self._review(params.text_document.uri)
        self._review_readers(params.text_document.uri)

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        self._refresh(rereads_disk=True)
        path = real(_path(params.text_document.uri))
        for uri, review in list(self._reviews.items()):
            # A file with errors may just have gained a user that declares what it lacks.
            if uri == params.text_document.uri or review.may_read(path) or review.task is None:
                self._review(uri, solves=True)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        if review := self._reviews.pop(uri, None):
            review.cancel()
        self._last_sound.pop(uri, None)
        self.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._refresh(rereads_disk=True)
        self._review_readers(uri)

    def _changed_on_disk(self, params: types.DidChangeWatchedFilesParams) -> None:
        self._refresh(rereads_disk=True)
        for change in params.changes:
            if real(_path(change.uri)) not in self._snapshot.buffers:
                self._review_readers(change.uri)

    def _shut_down(self, _: object) -> None:
        self.is_shut_down = True
        while self._reviews:
            self._reviews.popitem()[1].cancel()

    def _review_readers(self, changed: str) -> None:
        """The other files keep their verdicts, unless they have read this one as something else."""
        path = real(_path(changed))
        for uri, review in list(self._reviews.items()):
            if uri != changed and review.may_read(path):
                with suppress(InputError):
                    if review.has_read(path, self._snapshot.read(path).text):
                        continue
                self._review(uri, solves=review.solves and review.analysis is None)

    def _review(self, uri: str, *, solves: bool = False) -> None:
        if earlier := self._reviews.get(uri):
            earlier.cancel()
        loop = asyncio.get_running_loop()
        number = self.server.workspace.get_text_document(uri).version

        def show(review: Review) -> None:
            with suppress(RuntimeError):  # The loop has ended.
                loop.call_soon_threadsafe(self._publish, uri, number, review)

        self._reviews[uri] = Review(self._document(uri), self._resources, show, earlier, solves=solves)

    def _publish(self, uri: str, number: int | None, review: Review) -> None:
        if self._reviews.get(uri) is review:
            if review.task and review.analysis:
                self._last_sound[uri] = review.analysis
            diagnostics = [notice.diagnostic for notice in review.notices]
            self.server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, diagnostics, number)
            )
            gc.collect()  # Better here than in the middle of the next edit.

    def _fixes(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        review, asked = self._reviews.get(params.text_document.uri), params.range
        return [
            fix
            for _, lines, fixes in (review.notices if review else ())
            if lines.start <= asked.end.line and asked.start.line < lines.stop
            for fix in fixes
        ]

    def _hover(self, document: Document, params: types.HoverParams) -> types.Hover | None:
        abilities = self.server.client_capabilities.text_document
        formats = (abilities and abilities.hover and abilities.hover.content_format) or ()
        markup = types.MarkupKind.Markdown if "markdown" in formats else types.MarkupKind.PlainText
        return hover.hover(document, params.position, self._last_sound.get(params.text_document.uri), markup)
