"""YAML as people type it, as lists, mappings and values."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import yaml

from benchmap.config import limits
from benchmap.config.overrides import FREE_FORM
from benchmap.errors import UserError

# Under these, a key is a name that the user chose.
_NAMED = ("ablations", "learners", "by")
_PATHS = ("path", "test", "files", "scores", "outdir", "cache")
_TAGS = ("", "str", "float", "int", "bool", "null", "seq", "map", "python/tuple")
_WORDS = {
    **dict.fromkeys(["true", "yes", "on"], True),
    **dict.fromkeys(["false", "no", "off"], False),
    **dict.fromkeys(["null", "~", ""], None),
}
_DIGITS = r"[0-9]{1,99}(?:_[0-9]{1,99})*"
_NUMBER = rf"[-+]?(?:{_DIGITS}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_QUOTED_OR_COMMENT = r"""(?<![^\s\[{,:])(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*')|(?<!\S)#.*"""
_CURLY = r"\u2018-\u201e"
_CURLY_QUOTED = rf"""(?<![^\s\[{{,])[{_CURLY}]([^{_CURLY}\n]*)[{_CURLY}"'](?= *(?:[,\]}}:#]|$))"""
_TOO_MANY = f"it is over the limit of {limits.VALUES:,} values. Use patterns, or fewer aliases."
_FIXES = {
    "escape": "In a path, write / for each backslash.",
    "alias|alphabetic|any token": "Quote text that begins with a sign such as * or %.",
    "not allowed in this context|expected key|expected '-'": (
        "Check the indentation here and above, and quote text that holds `: `."
    ),
    "expected ':'": "Put a colon and a space after each key.",
    "expected ','": "Close the bracket, or add a comma.",
    "end of stream": "Close the quote.",
}


class _Loader(yaml.CBaseLoader):
    """A loader that leaves a scalar's tag empty unless one is written."""

    DEFAULT_SCALAR_TAG = ""  # type: ignore[misc]


def parse(text: str) -> dict[str, Any]:
    text = _as_typed(text)
    try:
        _check_size(text)
        documents = [root for root in yaml.compose_all(text, Loader=_Loader) if root.value]
    except yaml.MarkedYAMLError as error:
        raise UserError(_explain(error)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise UserError(
            f"line {line} holds the control character U+{error.character:04X}. Remove it."
        ) from None
    if len(documents) > 1:
        raise _fault(documents[1], "a second document begins here. Remove the `---` above it.")
    if not documents or not isinstance(documents[0], yaml.MappingNode):
        raise UserError("it needs keys such as `datasets:` and `learners:`.")
    return _Reader(text).mapping(documents[0], "", free_form=False, depth=0)


def _check_size(text: str) -> None:
    """Stop at a limit as soon as it is passed, before any more of the text is parsed."""
    depth = nodes = 0
    for event in yaml.parse(text, Loader=_Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        nodes += isinstance(event, yaml.NodeEvent)
        if depth > limits.DEPTH + 1:
            raise UserError(f"it nests deeper than the limit of {limits.DEPTH}. Close some brackets.")
        if nodes > 2 * limits.VALUES + 1:  # Each value may have a key.
            raise UserError(_TOO_MANY)


def _as_typed(text: str) -> str:
    """Undo what editors, word processors and web pages do to YAML. Every line keeps its number."""

    def straight(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else "'" + match[1].replace("'", "''") + "'"

    def quoted_marker(match: re.Match[str]) -> str:
        return match[0].replace("?", "'?'") if match[1] else match[0]

    text = re.sub(r"(?m)\A(\s*)```\w*$|^```(?=\s*\Z)", r"\1", text)
    tabbed = re.search(r"(?m)^ *\t[ \t]*[^\s#]", text)
    if tabbed and re.search(r"(?m)^ [ \t]*[^\s#]", text):
        line = text.count("\n", 0, tabbed.start()) + 1
        raise UserError(f"line {line} is indented with a tab, and others with spaces. Use spaces.")
    # A tab becomes two spaces, so that it lines up with what follows `- `.
    text = re.sub(r"(?m)^\t+", lambda match: "  " * len(match[0]), text)
    blanks = dict.fromkeys("\t\xa0\u2009\u202f\u3000", " ") | {"\u200b": ""}
    text = re.sub(
        f"{_QUOTED_OR_COMMENT}|[{''.join(blanks)}]", lambda match: blanks.get(match[0], match[0]), text
    )
    text = re.sub(f"(?m){_QUOTED_OR_COMMENT}|{_CURLY_QUOTED}", straight, text)
    # In brackets, a lone `?` is the usual marker of missing values, which libyaml takes for a key.
    return re.sub(rf"{_QUOTED_OR_COMMENT}|[\[,]\s*(\?)(?=\s*[,\]])", quoted_marker, text)


def _explain(error: yaml.MarkedYAMLError) -> str:
    line, start = (mark.line + 1 if mark else 0 for mark in (error.problem_mark, error.context_mark))
    since = f", {error.context} from line {start}" if start and start != line else ""
    fix = next((fix for words, fix in _FIXES.items() if re.search(words, str(error.problem))), "")
    return f"line {line or 1} is not valid YAML: {error.problem}{since}. {fix}"


def _fault(node: yaml.Node, cause: str) -> UserError:
    return UserError(f"line {node.start_mark.line + 1}: {cause}")


@dataclass
class _Reader:
    """A reader that leaves scalars as text, so that a column called `no` or `007` keeps its name."""

    text: str
    values: int = 0
    """Read so far, an alias counting as all that it stands for."""

    def value(self, node: yaml.Node, key: str, free_form: bool, depth: int) -> Any:
        self.values += 1
        if depth > limits.DEPTH:
            raise _fault(
                node, f"it nests deeper than the limit of {limits.DEPTH}. Is an alias inside itself?"
            )
        if self.values > limits.VALUES:
            raise UserError(_TOO_MANY)
        if node.tag.removeprefix("tag:yaml.org,2002:") not in _TAGS:
            raise _fault(node, f"the tag `{node.tag}` is not understood. Write the value itself.")
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, key, free_form, depth)
        if isinstance(node, yaml.SequenceNode):
            if free_form:
                _check_commas(node.value)
            elif key == "missing":
                return [self.marker(item, depth + 1) for item in node.value]
            return [
                self.value(item, "" if key in _NAMED else key, free_form, depth + 1) for item in node.value
            ]
        assert isinstance(node, yaml.ScalarNode)
        is_text = node.tag.endswith(":str") or (node.style and not node.tag)
        if free_form:
            return node.value if is_text else _argument(node)
        if not is_text and node.value.lower() in ("", "~", "null"):
            return None
        if key == "separator" and node.value == r"\t":
            return "\t"
        return _path(node) if key in _PATHS else node.value

    def marker(self, node: yaml.Node, depth: int) -> Any:
        """Read a marker of missing values as text, though to YAML NULL is none and `- ?` a mapping."""
        value = self.value(node, "", free_form=False, depth=depth)
        return node.value if value is None else "?" if value == {"": None} else value

    def mapping(self, node: yaml.MappingNode, above: str, free_form: bool, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"line {line} has a list or mapping where a key belongs.")
            if key.value in own:
                raise UserError(f"line {line} repeats the key `{key.value}`. Keep one.")
            if free_form and node.flow_style and _lacks_colon(self.text, key, value):
                raise _fault(key, f"`{key.value}` has no value. Write `key: 0.5`, with a space and a point.")
            if key.value == "<<":
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(parent, yaml.MappingNode):
                        raise _fault(key, "`<<` takes a mapping.")
                    inherited = self.value(parent, above, free_form, depth + 1) | inherited
            else:
                word = "" if above in _NAMED else key.value
                own[key.value] = self.value(value, word, free_form or word in FREE_FORM, depth + 1)
        return inherited | own


def _lacks_colon(text: str, key: yaml.Node, value: yaml.Node) -> bool:
    """Whether a key has no `: ` after it, as in `{C:1}` and `{C: 0,5}`."""
    after = text[key.end_mark.index : value.end_mark.index + 1]
    return value.value == "" and after.lstrip().startswith((",", "}"))


def _check_commas(items: list[yaml.Node]) -> None:
    """Refuse `[0,1, 0,5]` and `[1,000]`, whose numbers may hold commas. `[0,1]` is two numbers."""
    tight = [(a, b) for a, b in pairwise(items) if b.start_mark.index == a.end_mark.index + 1]
    doubtful = r"[0-9]+,0[0-9]+" if len(tight) == len(items) - 1 else r"[0-9]+,[0-9]+"
    for first, second in tight:
        if re.fullmatch(doubtful, text := f"{first.value},{second.value}"):
            raise _fault(first, f"`{text}` may be one number or two. Write 0.5 or 1000, or space the commas.")


def _argument(node: yaml.ScalarNode) -> Any:
    if re.fullmatch(rf"{_NUMBER}( *, *{_NUMBER})+|\( *{_NUMBER}[-+0-9eE., ]*\)?", node.value):
        raise _fault(
            node, f"`{node.value}` would be text. Write 0.5 for a number or [1, 2] for several, or quote it."
        )
    value = guess_type(node.value)
    return float(value) if node.tag.endswith(":float") and isinstance(value, int) else value


def _path(node: yaml.ScalarNode) -> str:
    """Give a path forward slashes, since Linux also runs a study on Windows."""
    if re.search(r"[\x00-\x1f]", node.value):
        raise _fault(node, f"the path {node.value!r} holds a control character. Write / for each backslash.")
    path = node.value.replace("\\", "/")
    if drive := re.match(r"([A-Za-z]):/", path):
        raise _fault(
            node, f"`{node.value}` is a Windows path. In WSL, write /mnt/{drive[1].lower()}{path[2:]}."
        )
    return str(path)


def guess_type(text: str) -> Any:
    """Return an unquoted value with the type that its writer meant.

    >>> [guess_type(text) for text in ["3", "1e-3", "no", "None", "rbf"]]
    [3, 0.001, False, None, 'rbf']
    """
    if text == "None":
        return None
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    number = text.replace("−", "-")
    if re.fullmatch(rf"[-+]?{_DIGITS}", number):
        return int(number)
    if re.fullmatch(_NUMBER, number):
        return float(number)
    if re.fullmatch(r"[-+]?\.inf", text.lower()):
        return float(text.replace(".", ""))
    return text
