import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from support import ROOT

from course_lib import ToolLoopAgent, get_model
from course_lib.research import ReportStore, configured_world, folder_world
from course_lib.research.parts import split

HOUSE = ROOT / "notebooks/data/linden_court"


def world_of(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder_world(folder)


@given(st.text("ab .\n#。", max_size=200), st.integers(2, 30))
def test_splitting_loses_nothing(text, size):
    pieces = split(text, size)
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= size


def test_a_long_page_can_be_read_to_its_end(tmp_path):
    sentences = [f"Fact {number} is here." for number in range(1_000)]
    url = "C# notes.md"
    world = world_of(tmp_path, {url: " ".join(sentences)})
    part = world.read_page(url)
    read = part
    while next_part := re.search(r"To go on, read (.+)]$", part):
        part = world.read_page(next_part[1])
        read += part
    assert re.findall(r"Fact \d+ is here\.", read) == sentences
    assert "Fact 777 is" in world.read_page(world.web_search("777")[0]["url"])
    with pytest.raises(RuntimeError, match="no part 99"):
        world.read_page("C# notes.md#99")


@pytest.mark.parametrize(
    ("question", "fact", "url"),
    [
        ("What does the guest room cost?", "320 kr", "handbook.md#2"),
        ("When is the laundry room open?", "07:00 to 22:00", "laundry.html"),
        ("How many hooks are in the bicycle room?", "two hooks", "bicycles.rst"),
        ("What does a parking place cost?", "550 kr", "handbook.md#2"),
        ("When will the roof be replaced?", "August 2028", "minutes.pdf"),
    ],
)
def test_the_fake_answers_from_each_kind_of_file(question, fact, url):
    text = ToolLoopAgent(get_model(), tools=folder_world(HOUSE).tools).generate(question).text
    assert fact in text
    assert f"] {url}" in text


@pytest.mark.parametrize("question", ["Where can I eat?", "Where can my mother sleep?"])
def test_a_related_word_is_not_enough_on_other_peoples_pages(question):
    run = ToolLoopAgent(get_model(), tools=folder_world(HOUSE).tools).generate(question)
    assert run.text.startswith(("I am not sure", "I found nothing"))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Den Urlaubsantrag gibt es im Büro.", "Antrag"),
        ("Die Straße ist gesperrt.", "strasse"),
        ("Een kaartje kost tien euro.", "kaartjes"),
        ("Tvättstugan är öppen.", "tvättstuga"),
        ("Стоимость билета десять евро.", "билет"),
        ("图书馆星期一不开门。", "图书馆什么时候开门"),
        ("図書館は月曜日に休みです。", "休み"),
        ("도서관은 월요일에 쉽니다.", "도서관"),
        ("ห้องสมุดปิดวันจันทร์", "วันจันทร์"),
        ("पुस्तकालय सोमवार को बंद है।", "पुस्तकालय"),
        ("المكتبة مغلقة يوم الاثنين", "مكتبة"),
    ],
)
def test_words_of_other_languages_are_found(tmp_path, text, query):
    world = world_of(tmp_path, {"a.txt": "Something else. दूसरा 别的 อื่น", "b.txt": text})
    assert [(r["url"], r["snippet"]) for r in world.web_search(query)] == [("b.txt", text)]


def test_every_skipped_file_is_named_with_its_reason(tmp_path, monkeypatch, capsys):
    mixed = PdfWriter(HOUSE / "minutes.pdf")
    mixed.append(HOUSE / "scanned_letter.pdf")
    mixed.write(tmp_path / "mixed.pdf")
    locked = PdfWriter(HOUSE / "minutes.pdf")
    locked.encrypt("secret")
    locked.write(tmp_path / "locked.pdf")
    shutil.copy(HOUSE / "scanned_letter.pdf", tmp_path / "scan.PDF")
    files = {"old.txt": "é".encode("cp1252"), "a.xlsx": "PK", "cut.pdf": "%PDF-1.4", "empty.md": ""}
    skipped = world_of(tmp_path, files).skipped
    words = {"old.txt": "UTF-8", "a.xlsx": "kind", "cut.pdf": "damaged", "empty.md": "no text"}
    words |= {"scan.PDF": "OCR", "locked.pdf": "locked", "mixed.pdf": "scans: 2."}
    assert skipped.keys() == words.keys()
    assert [name for name in words if words[name] not in skipped[name]] == []
    monkeypatch.setenv("COURSE_SEARCH", str(tmp_path))
    configured_world(ReportStore.temporary())
    assert capsys.readouterr().err.count("Skipped ") == len(words)


def test_markup_becomes_text_and_pulls_nothing_in(tmp_path):
    (tmp_path / ".secret").write_text("hunter2", encoding="utf-8")
    rst = f"Notes\n=====\n\n.. include:: {tmp_path / '.secret'}\n\n.. own::\n\n   Sphinx text.\n"
    html = '<meta charset="windows-1252"><script>evil()</script><h1>Caf\xe9</h1><p>A &amp; B'
    world = world_of(tmp_path, {"a.rst": rst, "b.htm": html.encode("cp1252")})
    assert "hunter2" not in world.read_page("a.rst")
    assert "Sphinx text." in world.read_page("a.rst")
    assert world.read_page("b.htm") == "# Café\n\nA & B"
