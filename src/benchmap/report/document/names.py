"""Learners' names that the author also gave in LaTeX.

Such a name is put into sentences and captions as any other, so two invisible signs mark where it stands.
"""

import re

_START, _END = "\u2062", "\u2063"
MARKED = re.compile(f"{_START}([^{_START}{_END}]*){_END}")


def marked(label: str) -> str:
    return f"{_START}{unmarked(label)}{_END}"


def unmarked(text: str) -> str:
    """Return the text with plain labels.

    >>> unmarked(f"{marked('Ours')} wins")
    'Ours wins'
    """
    return text.replace(_START, "").replace(_END, "")
