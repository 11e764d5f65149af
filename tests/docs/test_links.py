"""Every link of the manual leads somewhere, and every page can be found."""

import re

import pytest

from tests.docs.manual import PAGES, ROOT, anchors, links


def broken(page, text):
    for path, anchor in links(text):
        target = (ROOT / page).parent / path if path else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text(encoding="utf-8"))):
            yield path, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    assert not list(broken(page, PAGES[page]))


def test_a_missing_page_or_heading_is_noticed():
    text = "[a](plans.md#overriding-with---set), [b](gone.md), [c](plans.md#gone) and [d](#gone)"
    assert list(broken("docs/records.md", text)) == [("gone.md", ""), ("plans.md", "gone"), ("", "gone")]


def test_another_page_links_to_every_page():
    linked = {((ROOT / page).parent / path).resolve() for page in PAGES for path, _ in links(PAGES[page]) if path}
    assert {path.resolve() for path in ROOT.glob("docs/*.md")} <= linked


def test_the_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("console/**/*.py"), *ROOT.glob("engine/**/*.py"), *ROOT.glob("plans/*.toml")]
    named = {page for path in sources for page in re.findall(r"docs/[\w-]+\.md", path.read_text(encoding="utf-8"))}
    assert named
    assert named <= PAGES.keys()
