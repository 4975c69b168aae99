"""The Pygments lexer for `.team`. It is made from the TextMate grammar, so that the two colour alike."""

import json
from pathlib import Path

from pygments import token
from pygments.lexer import RegexLexer

from .... import grammar

TEXTMATE = Path(grammar.__file__).parent / "vscode" / "team.tmLanguage.json"

_TOKENS = {
    "comment.line.number-sign.team": token.Comment.Single,
    "constant.language.team": token.Keyword.Constant,
    "constant.numeric.team": token.Number,
    "entity.name.function.team": token.Name.Function,
    "keyword.control.team": token.Keyword,
    "keyword.operator.team": token.Operator,
    "keyword.operator.word.team": token.Operator.Word,
    "keyword.other.team": token.Keyword,
    "punctuation.team": token.Punctuation,
    "storage.type.team": token.Keyword.Type,
    "string.quoted.double.team": token.String.Double,
    "support.function.team": token.Name.Builtin,
    "variable.other.team": token.Name,
}
_RULES = [(each["match"], _TOKENS[each["name"]]) for each in json.loads(TEXTMATE.read_bytes())["patterns"]]


class TeamLexer(RegexLexer):
    name = "team"
    aliases = ("team",)
    filenames = ("*.team",)
    tokens = {"root": [(r"\s+", token.Whitespace), *_RULES]}  # noqa: RUF012
