"""Relative links and their anchors, in the Markdown and in the config's descriptions."""

import json
import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from benchmap.config.schema import Config
from docs import manual

PAGES = [*manual.PAGES, manual.ROOT / "CHANGELOG.md", manual.ROOT / "benchmarks/README.md"]


def anchors(page):
    """Return the anchors that GitHub gives to a page's headings."""
    tokens, slugs = manual.tokens(page), Counter()
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(span.content for span in tokens[number + 1].children)
            slugs[re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")] += 1
    return {f"{slug}-{again}" if again else slug for slug, count in slugs.items() for again in range(count)}


def links(page):
    for token in [*manual.tokens(page), *manual.spans(page)]:
        is_html = token.type.startswith("html")
        for element in BeautifulSoup(token.content, "html.parser")() if is_html else [token]:
            yield from (element.attrs[name] for name in ("href", "src") if name in element.attrs)


def broken(targets, page):
    found = []
    for parts in map(urlsplit, targets):
        path = (page.parent / unquote(parts.path)).resolve() if parts.path else page
        if not parts.scheme and not (
            path.exists() and (not parts.fragment or unquote(parts.fragment) in anchors(path))
        ):
            found.append(parts.geturl())
    return found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(manual.ROOT)))
def test_every_link_of_a_page_resolves(page):
    assert broken(links(page), page) == []


def test_every_link_in_the_configs_descriptions_resolves():
    targets = re.findall(r"\]\((\S+?)\)", json.dumps(Config.model_json_schema()))
    assert targets and broken(targets, manual.ROOT / "docs/config.md") == []


def test_the_readme_leads_to_every_page():
    readme = manual.ROOT / "README.md"
    linked = {manual.ROOT / urlsplit(target).path for target in links(readme)}
    assert {*manual.ROOT.glob("docs/**/*.md")} - linked == set()


def test_a_broken_link_would_be_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `a` key, again\n\n[a](#the-a-key-again) [b](page.md#gone) ![c](c.png)\n\n"
        '<img src="d.png">\n\n| table |\n|---|\n| [e](e.md) |'
    )
    assert sorted(broken(links(page), page)) == ["c.png", "d.png", "e.md", "page.md#gone"]
