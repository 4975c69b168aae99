"""A real client exercises each feature. One server serves all the tests, as starting one takes a second."""

import asyncio
import re
from pathlib import Path

import psutil
import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities
from support.commands import program

pytestmark = pytest.mark.asyncio(loop_scope="module")

PUBLISHED = types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS
DOMAIN = """\
# 😀 Comments may hold anything, even \u2028 and \f.
agents rôbot[1..N], 门卫
# Set once the door is open.
props geöffnet, 𠮷[1..N]  # 🚪
var platz: {nah, fern} = nah

action öffne by 门卫 { pre !geöffnet  post geöffnet }
for i in 1..N {
  action geh[i] by rôbot[i] { pre !𠮷[i] & geöffnet  post 𠮷[i] }
}
rule { when 𠮷[1]  post platz := fern }
"""
MAIN = """\
const N = 2
use "dömain.team"
use patterns
goal: visit(𠮷[1] & 𠮷[2]) & Fgeöffnet & F platz == fern  # 😀 geöffnet
"""
OTHER = 'const N = 3\nuse "../dömain.team"\ncheck: !geöffnet\n'
BLIND = """\
agents späher, träger
var weg: 1..2 = unknown
var ort: 0..2 = 0
for i in 1..2 {
  action geh[i] by träger { pre ort == 0  post ort := i }
}
check anfang: ort == 0
goal 𠮷:
  <<träger>> F ort == weg  # 😀"""


def units(text):
    return len(text.encode("utf-16-le")) // 2


def position(text, offset):
    before = text[:offset].split("\n")
    return types.Position(len(before) - 1, units(before[-1]))


def offset(text, place):
    *earlier, line = f"{text}\n".split("\n")[: place.line + 1]
    return sum(len(each) + 1 for each in earlier) + len(
        line.encode("utf-16-le")[: 2 * place.character].decode("utf-16-le")
    )


def applied(text, edits):
    for edit in sorted(edits, key=lambda edit: offset(text, edit.range.start))[::-1]:
        text = text[: offset(text, edit.range.start)] + edit.new_text + text[offset(text, edit.range.end) :]
    return text


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.texts, self.version = client, folder, {}, 0

    def uri(self, name):
        return (self.folder / name).as_uri()

    def file(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def text(self, uri):
        return self.texts.get(uri) or Path(to_fs_path(uri)).read_text(encoding="utf-8")

    def type(self, name, text):
        """Opens the file, or replaces its text."""
        uri, self.version = self.uri(name), self.version + 1
        self.client.diagnostics.pop(uri, None)
        if uri in self.texts:
            file = types.VersionedTextDocumentIdentifier(self.version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(file, [change]))
        else:
            item = types.TextDocumentItem(uri, "team", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = text

    def save(self, name):
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.file(name)))

    def at(self, name, marked):
        """The file, and the place of the `|` in some of its text."""
        text = self.texts[self.uri(name)]
        return {
            "text_document": self.file(name),
            "position": position(text, text.index(marked.replace("|", "")) + marked.index("|")),
        }

    def quote(self, uri, span):
        text = self.text(uri)
        return text[offset(text, span.start) : offset(text, span.end)]

    def places(self, locations):
        return [
            (Path(to_fs_path(each.uri)).stem, each.range.start.line + 1, self.quote(each.uri, each.range))
            for each in locations
        ]

    async def shows(self, name, *wanted):
        """Waits for just these codes, each on this text."""
        uri = self.uri(name)

        def shown():
            found = self.client.diagnostics.get(uri)
            return found is not None and tuple((d.code, self.quote(uri, d.range)) for d in found)

        try:
            async with asyncio.timeout(90):
                while shown() != wanted:
                    await asyncio.shield(self.client.wait_for_notification(PUBLISHED))
        except TimeoutError:
            assert shown() == wanted
        return self.client.diagnostics[uri]

    async def renamed(self, name, marked, new):
        edit = await self.client.text_document_rename_async(
            types.RenameParams(**self.at(name, marked), new_name=new)
        )
        return {Path(to_fs_path(uri)).stem: applied(self.text(uri), own) for uri, own in edit.changes.items()}

    async def hover(self, name, marked):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at(name, marked)))
        return found and found.contents.value


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wörk space")
    (folder / "more").mkdir()
    for name, text in {"dömain.team": DOMAIN, "main.team": MAIN, "more/other.team": OTHER}.items():
        (folder / name).write_text(text, encoding="utf-8-sig" if "other" in name else "utf-8")
    return folder


@pytest_lsp.fixture(scope="module", config=ClientServerConfig([*program(), "lsp", "--stdio"]))
async def client(lsp_client: LanguageClient, folder):
    capabilities = client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities, root_uri=folder.as_uri()))
    yield
    await lsp_client.shutdown_session()
    assert lsp_client._server.returncode == 0


@pytest.fixture
def editor(client, folder):
    editor = Editor(client, folder)
    yield editor
    for uri in editor.texts:
        client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
    assert not client.messages


async def test_errors_and_lints_come_as_one_types(editor):
    text = "agents a\nprops 𠮷, übrig\naction go by a { post 𠮷 }\ngoal: F 𠮷 & F 𠮷x\n"
    editor.type("new.team", text)
    (error,) = await editor.shows("new.team", ("unknown-name", "𠮷x"))
    assert error.message == "`𠮷x` is not declared\nhelp: did you mean `𠮷`?"
    editor.type("new.team", text.replace("𠮷 }", "𠮷 & }"))
    await editor.shows("new.team", ("syntax", "&"), ("unknown-name", "𠮷x"))
    editor.type("new.team", text.replace("𠮷x", "𠮷"))
    (lint,) = await editor.shows("new.team", ("never-read", "übrig"))
    assert lint.severity == types.DiagnosticSeverity.Warning
    editor.type("new.team", "# 😀\nagents\n" + text.replace("𠮷x", "𠮷") + "check:")
    await editor.shows("new.team", ("syntax", "agents"), ("syntax", ""), ("never-read", "übrig"))
    editor.type("new.team", text.replace("𠮷x", "!übrig"))
    await editor.shows("new.team", ("never-changes", "übrig"))


async def test_a_used_file_is_read_from_its_buffer_and_may_rely_on_its_user(editor):
    editor.type("main.team", MAIN)
    editor.type("dömain.team", DOMAIN.replace("!geöffnet", "!zu"))
    await editor.shows("dömain.team", ("unknown-name", "zu"))
    (error,) = await editor.shows("main.team", ("unknown-name", '"dömain.team"'))
    assert error.message == "dömain.team:7: `zu` is not declared"
    assert editor.places(each.location for each in error.related_information) == [("dömain", 7, "zu")]
    editor.type("dömain.team", DOMAIN)
    await editor.shows("main.team")


async def test_a_file_that_appears_on_disk_is_noticed(editor, client):
    editor.type("new.team", 'use "late.team"\ncheck: true')
    await editor.shows("new.team", ("file", '"late.team"'))
    (editor.folder / "late.team").write_text("agents a")
    change = types.FileEvent(editor.uri("late.team"), types.FileChangeType.Created)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
    await editor.shows("new.team")


@pytest.mark.parametrize(
    ("typed", "offered", "not_offered"),
    [
        ("|", "action goal rôbot", "geöffnet pre F"),
        ("action x by 门|", "门卫 rôbot environment", "geöffnet action"),
        ("action x by 门卫 |", "together", "门卫 pre"),
        ("action x by 门卫 { pre 𠮷[1] |", "post and", "geöffnet pre"),
        ("action x by 门卫 { post 𠮷[1], ge|", "geöffnet 𠮷 chance", "geh N nah"),
        ("for k in 1..N {\n  const m = 1\n  rule { when any(ü in 1..k: |", "k m ü nah N did visit", "i geh"),
        ("def f(wer) = did(wer, |", "geh öffne wer", "geöffnet 门卫"),
        ("props a b\nexclusive |", "geh öffne", "rôbot"),
        ("agents |", "", "rôbot agents"),
        ("timing |", "lockstep", "none"),
        ("use |", "patterns", "rôbot"),
        ('use "dö|', "dömain.team more/", "main.team rôbot"),
        ('use "more/|', "other.team", "dömain.team"),
        ("# 😀 ge|", "", "geöffnet action"),
    ],
)
async def test_completion(editor, client, typed, offered, not_offered):
    text = MAIN.replace("goal:", f"{typed}\ngoal:")
    editor.type("main.team", text.replace("|", ""))
    place = editor.at("main.team", text)
    items = await client.text_document_completion_async(types.CompletionParams(**place))
    labels = {item.label for item in items}
    assert set(offered.split()) <= labels and not set(not_offered.split()) & labels
    replaced = {editor.quote(editor.uri("main.team"), item.text_edit.range) for item in items}
    assert replaced <= {re.search(r"(\w*)\|", typed)[1]}


async def test_definitions(editor, client):
    async def definition(name, marked):
        params = types.DefinitionParams(**editor.at(name, marked))
        return editor.places(await client.text_document_definition_async(params))

    editor.type("main.team", MAIN + "def half(platz) = platz == nah & (")
    editor.type("dömain.team", DOMAIN)
    assert await definition("main.team", "& |𠮷[2]") == [("dömain", 4, "𠮷")]
    assert await definition("main.team", "Fge|öffnet") == [("dömain", 4, "geöffnet")]
    assert await definition("main.team", "vis|it") == [("patterns", 4, "visit")]
    assert await definition("main.team", "dö|main") == [("dömain", 1, "")]
    assert await definition("main.team", "= |platz == nah") == [("main", 5, "platz")]
    assert await definition("dömain.team", "post 𠮷[|i]") == [("dömain", 8, "i")]
    assert await definition("main.team", "😀 ge|öffnet") == []


async def test_references_reach_files_that_are_not_open(editor, client):
    editor.type("dömain.team", DOMAIN)
    place = editor.at("dömain.team", "& geöffnet|")
    found = await client.text_document_references_async(
        types.ReferenceParams(types.ReferenceContext(False), **place)
    )
    lines = [("dömain", 7), ("dömain", 7), ("dömain", 9), ("main", 4), ("other", 3)]
    assert editor.places(found) == [(*line, "geöffnet") for line in lines]
    marks = await client.text_document_document_highlight_async(types.DocumentHighlightParams(**place))
    assert [mark.kind == types.DocumentHighlightKind.Write for mark in marks] == [False, False, True, False]


async def test_rename_across_files(editor, client):
    editor.type("main.team", MAIN)
    span = await client.text_document_prepare_rename_async(
        types.PrepareRenameParams(**editor.at("main.team", "Fg|e"))
    )
    assert editor.quote(editor.uri("main.team"), span) == "geöffnet"
    renamed = await editor.renamed("main.team", "Fg|e", "开")
    assert renamed["dömain"] == DOMAIN.replace("geöffnet", "开")
    assert renamed["main"] == MAIN.replace("Fgeöffnet", "F开")
    # Each task declares the `N` that the file they share relies on.
    assert set(await editor.renamed("main.team", "const |N", "Größe")) == {"dömain", "main", "other"}


async def test_rename_keeps_to_its_scope(editor):
    text = (
        "const i = 2\nprops p[1..i], q\nfor i in 1..i { init p[i] }\ncheck: all(i in 1..2: p[i]) & q\u0304\n"
    )
    editor.type("new.team", text)
    assert await editor.renamed("new.team", "for |i", "j") == {
        "new": text.replace("r i", "r j").replace("[i] }", "[j] }")
    }
    assert await editor.renamed("new.team", ", |q", "r") == {"new": text.replace("q", "r")}


@pytest.mark.parametrize(
    ("marked", "new", "more", "reason"),
    [
        ("F |platz", "2x", "", "is not a name"),
        ("F |platz", "geöffnet", "", "declared twice"),
        ("F |platz", "then", "", "found `then`"),
        ("const |N", "i", "", "means something else"),
        ("|visit", "besuche", "", "part of teamc"),
        ("|goal", "ziel", "", "no name here"),
        ("F |platz", "ort", "props $ platz", "first mend"),
    ],
)
async def test_a_rename_that_would_change_the_task_is_refused(editor, marked, new, more, reason):
    editor.type("main.team", MAIN + more + "\ncheck: all(i in 1..2: i <= N)")
    with pytest.raises(JsonRpcException, match=reason):
        await editor.renamed("main.team", marked, new)


async def test_formatting(editor, client):
    async def edits(text):
        editor.type("new.team", text)
        params = types.DocumentFormattingParams(editor.file("new.team"), types.FormattingOptions(4, True))
        return await client.text_document_formatting_async(params)

    ugly = DOMAIN.replace("  # 🚪", "# 🚪").replace("𠮷[1]  post", "𠮷[1];post").rstrip()
    found = await edits(ugly)
    assert len(found) == 2 and applied(ugly, found) == DOMAIN
    windows = ugly.replace("\n", "\r\n")
    assert applied(windows, await edits(windows)) == DOMAIN.replace("\n", "\r\n")
    assert not await edits(DOMAIN)
    assert await edits(ugly + " }") is None


async def test_hover_says_who_sees_and_who_changes(editor):
    editor.type("main.team", MAIN + "门卫 sees 𠮷\n")
    assert await editor.hover("main.team", "Fg|e") == (
        "````team\n# Set once the door is open.\nprops geöffnet, 𠮷[1..N]  # 🚪\n````\n\n"
        "- seen by `rôbot[1]`, `rôbot[2]` and `门卫`\n- changed by `门卫` (with `öffne`)"
    )
    row = "- `𠮷[2]`: seen by `rôbot[2]` and `门卫`; changed by `rôbot[2]` (with `geh[2]`)"
    assert (await editor.hover("main.team", "|𠮷[2]")).endswith(f"````\n\n{row}")
    assert (await editor.hover("main.team", "sees |𠮷")).endswith(f"{row.replace('2', '1')}\n{row}")
    assert "can do `öffne`" in await editor.hover("main.team", "|门卫")
    assert "# The place is reached.\ndef visit(place)" in await editor.hover("main.team", "|visit")

    await editor.shows("main.team")
    editor.type("main.team", MAIN + "def half =")
    found = await editor.hover("main.team", "|platz")
    assert (
        "- seen by nobody\n- changed by the rule on line 11 of `dömain.team`\n\nThis is from the last"
        in found
    )


async def test_colours_and_the_outline(editor, client):
    editor.type("new.team", "props 𠮷, goal # 😀\ngoal: F goal")
    found = await client.text_document_semantic_tokens_full_async(
        types.SemanticTokensParams(editor.file("new.team"))
    )
    variable, keyword, comment = 2, 9, 10
    assert list(zip(*(found.data[at::5] for at in range(4)), strict=True)) == [
        *[(0, 0, 5, keyword), (0, 6, 2, variable), (0, 4, 4, variable), (0, 5, 4, comment)],
        *[(1, 0, 4, keyword), (0, 6, 1, keyword), (0, 2, 4, variable)],
    ]
    symbols = await client.text_document_document_symbol_async(
        types.DocumentSymbolParams(editor.file("new.team"))
    )
    assert [symbol.name for symbol in symbols] == ["𠮷", "goal", "goal"]


async def test_a_save_gives_verdicts_and_fixes_that_work(editor, client):
    async def fixes(marked):
        place = editor.at("new.team", marked)["position"]
        params = types.CodeActionParams(
            editor.file("new.team"), types.Range(place, place), types.CodeActionContext([])
        )
        return await client.text_document_code_action_async(params)

    editor.type("new.team", BLIND)
    editor.save("new.team")
    while not await fixes("F |ort"):
        await asyncio.wait_for(client.wait_for_notification(PUBLISHED), 90)
    *_, held, failed = client.diagnostics[editor.uri("new.team")]
    assert (held.message.splitlines()[0], held.severity) == (
        "anfang: holds",
        types.DiagnosticSeverity.Information,
    )
    assert (failed.message.splitlines()[0], failed.severity) == ("𠮷: fails", types.DiagnosticSeverity.Error)
    assert not await fixes("check |anfang")

    fix, *_ = await fixes("goal |𠮷")
    assert fix.title == "Add `träger sees weg`"
    editor.type("new.team", applied(BLIND, fix.edit.changes[editor.uri("new.team")]))
    assert not await fixes("goal |𠮷")
    editor.save("new.team")
    await editor.shows("new.team", ("holds", "check anfang"), ("holds", "goal 𠮷"))


async def test_solving_does_not_block_and_an_edit_ends_it(editor, client):
    counter = (
        "timing lockstep\nagents a\nvar x: 0..9 = 0\naction up by a { post x += 1 }\ncheck quick: x == 0\n"
    )
    slow = " & ".join(f"G (x == {n} -> F[{n}:{900 + 7 * n}] x == {9 - n})" for n in range(9))
    editor.type("new.team", f"{counter}goal: {slow}")
    editor.save("new.team")
    await editor.shows("new.team", ("holds", "check quick"), ("solving", "goal"))
    (solver,) = psutil.Process(client._server.pid).children()
    assert "seen by `a`" in await editor.hover("new.team", "post |x")
    assert solver.is_running()

    editor.type("new.team", f"{counter}goal: y")
    await editor.shows("new.team", ("unknown-name", "y"))
    solver.wait(timeout=30)
