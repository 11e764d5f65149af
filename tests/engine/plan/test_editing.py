"""Edits to text are checked against the same edits to a plain dict, over every way of writing a table."""

import copy
import json
import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.statements import line_of, statements
from brainless_engine.plan.toml_edits import move_first, put, remove, rename

names = st.sampled_from(["a", "B", "c-1", "two words", "x.y", 'q"#[', "é", "7"])
words = st.text(st.sampled_from("ab #[]{}=\"'\\\n\x1b\u2028é"), max_size=6)
values = st.booleans() | st.integers(-9, 9) | st.floats(-9, 9) | words | st.lists(st.integers(0, 9) | words, max_size=3)
leaves = st.dictionaries(names, values, max_size=3)
documents = st.dictionaries(names, values | st.dictionaries(names, values | leaves, max_size=3), min_size=1, max_size=4)


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(name)}={inline(item)}" for name, item in value.items()) + "}"
    return json.dumps(value)


@st.composite
def texts(draw):
    """A document in a mix of headers, dotted keys and braces, with numbered comments."""
    counter = iter(range(1000))

    def path(key):
        spelt = (name if re.fullmatch("[a-zB1-7-]+", name) else json.dumps(name) for name in key)
        return draw(st.sampled_from([".", " . "])).join(spelt)

    def assign(key, value):
        if isinstance(value, dict) and value and draw(st.booleans()):
            return [line for name, item in value.items() for line in assign((*key, name), item)]
        spelt = inline(value)
        if isinstance(value, list) and draw(st.booleans()):
            spelt = "[\n" + "".join(f"  {inline(item)}, # inside{next(counter)}.\n" for item in value) + "]"
        return [f"# above{next(counter)}. it's [x]", f"{path(key)} = {spelt}  # beside{next(counter)}."]

    def table(key, entries):
        below = [name for name, value in entries.items() if isinstance(value, dict) and draw(st.booleans())]
        lines = ["", f" [{path(key)}]"] if key else []
        lines += [line for name in entries if name not in below for line in assign((name,), entries[name])]
        return lines + [line for name in below for line in table((*key, name), entries[name])]

    end = draw(st.sampled_from(["\n", "\r\n"]))
    return ("\n".join(table((), draw(documents))) + draw(st.sampled_from(["", "\n"]))).replace("\n", end)


def keys(table, above=()):
    for name, value in table.items():
        yield (*above, name)
        if isinstance(value, dict):
            yield from keys(value, (*above, name))


def holder(document, key):
    for name in key[:-1]:
        document = document.setdefault(name, {})
    return document


def comments(text, kinds="above|beside|inside"):
    return sorted(re.findall(rf"# (?:{kinds})\d+\.", text))


def same_endings(before, after):
    return "\n" not in after.replace("\r\n", "") if "\r\n" in before else "\r" not in after


@given(texts())
def test_statements_lose_nothing(text):
    assert "".join(each.text for each in statements(text)).rstrip("\r\n") == text.rstrip("\r\n")


@settings(max_examples=150)
@given(texts(), st.data(), values | leaves)
def test_put_changes_that_key_alone(text, data, value):
    document = tomllib.loads(text)
    tables = [(), *(key for key in keys(document) if isinstance(holder(document, key)[key[-1]], dict))]
    key = (*data.draw(st.sampled_from(tables)), *data.draw(st.sampled_from([(), ("new",)])), data.draw(names))
    expected = copy.deepcopy(document)
    old = holder(expected, key).get(key[-1])
    holder(expected, key)[key[-1]] = value
    after = put(text, key, value)
    assert tomllib.loads(after) == expected
    assert same_endings(text, after)
    if not isinstance(old, dict):
        assert comments(after) == comments(text)
        assert [each for each in keys(tomllib.loads(after)) if each in set(keys(document))] == list(keys(document))


@settings(max_examples=100)
@given(texts(), st.data())
def test_remove_takes_that_key_alone(text, data):
    expected = tomllib.loads(text)
    key = data.draw(st.sampled_from(list(keys(expected))))
    del holder(expected, key)[key[-1]]
    after = remove(text, key)
    found = tomllib.loads(after)
    holder(found, key)  # a top table that is left empty may go
    assert found == expected
    assert len(key) < 3 or key[:-1] in keys(tomllib.loads(after))
    assert comments(after, "above") == comments(text, "above")


@settings(max_examples=100)
@given(texts(), st.data())
def test_rename_keeps_places_and_comments(text, data):
    document = tomllib.loads(text)
    key = data.draw(st.sampled_from(list(keys(document))))
    after = rename(text, key, "new name")
    moved = [(*key[:-1], "new name", *each[len(key) :]) if each[: len(key)] == key else each for each in keys(document)]
    assert list(keys(tomllib.loads(after))) == moved
    assert tomllib.loads(rename(after, (*key[:-1], "new name"), key[-1])) == document
    assert comments(after) == comments(text)


@pytest.mark.parametrize(
    "text",
    [
        '[Contrasts]\na = "1"\n# why b\nb = "2"  # beside\nc = "3"',
        'Contrasts = { a = "1", b = "2", c = "3" }',
        'Contrasts.a = "1"\nname = "n"\nContrasts.b = "2"\nContrasts.c = "3"\n',
    ],
)
def test_move_first(text):
    after = move_first(text, ("contrasts", "B"))
    assert tomllib.loads(after) == tomllib.loads(text)
    assert list(tomllib.loads(after)["Contrasts"]) == ["b", "a", "c"]
    assert ('# why b\nb = "2"  # beside\na =' in after) == ("why" in text)


def test_keys_match_in_any_case_and_layout_stays():
    text = "[MODELS.Net]\n  Nodes   =   64   # few\n"
    assert put(text, ("models", "net", "nodes"), 8) == "[MODELS.Net]\n  Nodes   =   8   # few\n"


def test_a_new_table_does_not_take_in_the_keys_below():
    after = put('tasks.a.x = 1\nname = "n"\n', ("tasks", "b"), {})
    assert tomllib.loads(after) == {"tasks": {"a": {"x": 1}, "b": {}}, "name": "n"}


def test_strings_of_several_lines_hide_what_looks_like_toml():
    text = 'a = \'\'\'\n[b]\nc = 1 # no\'\'\'\nd = """\\"""\n[e]""""\n[b]\nc = 2\n'
    assert put(text, ("b", "c"), 3) == text.replace("c = 2", "c = 3")
    assert line_of(text, ("b",)) == 6


def test_an_edit_that_cannot_be_made_is_refused():
    with pytest.raises(BrainlessError, match="models is not a table"):
        put("models = 3", ("models", "a"), {})
    with pytest.raises(BrainlessError, match="was not made"):
        rename("a = 1\nb = 2", ("a",), "b")
