from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.research import ReportStore, configured_world
from course_lib.research.documents import MAX_FILE_BYTES
from course_lib.research.folder_web import BUNDLED_PAGES, FolderWeb
from course_lib.research.tavily_web import TavilyWeb
from course_lib.research.web import WebError
from course_lib.research.world import World

BUNDLED = FolderWeb.bundled()
KEY = "tvly-secret-0123"


@pytest.mark.parametrize(
    "query", ['"lighthouse', "lighthouse*", "lighthouse AND NOT", "title:lighthouse"]
)
def test_operators_are_plain_text(query):
    assert BUNDLED.search(query)[0]["url"] == "https://skarvo.example/lighthouse"


def test_accents_case_and_emptiness():
    assert BUNDLED.search("Skarvö") == BUNDLED.search("SKARVO") == BUNDLED.search("Skarvo\u0308")
    assert len(BUNDLED.search("Skarvö")) == 5
    assert BUNDLED.search("") == BUNDLED.search('* " ()') == []


@given(st.text() | st.text("\"*()-:^' ANDORER\0"))
def test_any_query_gives_results_that_can_be_read(query):
    results = BUNDLED.search(query)
    assert len(results) <= 5
    assert all(result["title"] in BUNDLED.read(result["url"]) for result in results)


@pytest.mark.parametrize(
    "url", ["https://polderfest.example/line-up/late-night", "../store.py", ""]
)
def test_anything_but_a_page_is_a_404(url):
    with pytest.raises(WebError, match="404"):
        BUNDLED.read(url)


def test_the_bundled_search_stays_as_saved_runs_recorded_it():
    assert BUNDLED.search("ighthous") == []
    assert FolderWeb(BUNDLED_PAGES).search("ighthous") != []


def test_the_best_part_of_a_long_page_comes_first(tmp_path):
    text = "Ants dig. " * 20_000 + "The queen ant flies. " + "x" * 5_000
    (tmp_path / "ants.txt").write_text(text, encoding="utf-8")
    result = FolderWeb(tmp_path).search("ants queen")[0]
    assert result["url"] == "ants.txt#51"
    assert "The queen ant flies." in result["snippet"]


@pytest.fixture
def own_pages(dotenv):
    folder = dotenv.parent / "mina sidor é"
    folder.mkdir()
    dotenv.write_text(f"COURSE_SEARCH={folder.name}", encoding="utf-8")
    return folder


def test_a_teachers_folder_as_people_save_it(own_pages):
    (own_pages / "Bees.MD").write_bytes("\ufeff\r\n# Honey bees\r\n\r\nBees dance.\r\n".encode())
    (own_pages / "ants.txt").write_text("Ants dance too. " * 1_000, encoding="utf-8")
    (own_pages / "._Bees.MD").write_bytes(b"\xff\x00")
    world = configured_world(ReportStore.temporary())
    assert {result["title"] for result in world.web_search("dancing")} == {"Honey bees", "ants"}
    assert world.read_page("Bees.MD") == "# Honey bees\n\nBees dance."
    assert world.read_page("ants.txt").endswith("[Part 1 of 5. To go on, read ants.txt#2]")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "has no file to read"),
        ("é".encode("cp1252"), "page.txt: It is not saved as UTF-8"),
        pytest.param(b"x" * (MAX_FILE_BYTES + 1), "Split it", id="huge"),
    ],
)
def test_a_bad_folder_names_the_cause(own_pages, content, message):
    if content:
        (own_pages / "page.txt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        configured_world(ReportStore.temporary())


def test_tavily_needs_its_key(monkeypatch):
    monkeypatch.setenv("COURSE_SEARCH", "Tavily")
    with pytest.raises(ValueError, match="TAVILY_API_KEY is not set"):
        configured_world(ReportStore.temporary())


def test_tavily_searches_and_fetches_for_us(server):
    world = World(TavilyWeb(KEY, server.address), ReportStore.temporary())
    url = "https://bees.example/dance"
    server.play(
        {"results": [{"title": "Bees", "url": url, "content": "x" * 999, "score": 1}]},
        {"results": [{"url": url, "raw_content": "Bees dance."}], "failed_results": []},
        {"results": []},
    )
    assert world.web_search("bees") == [{"title": "Bees", "url": url, "snippet": "x" * 300}]
    assert world.read_page(url) == "Bees dance."
    assert world.web_search("nothing") == world.web_search(" ") == []
    search, extract, _ = server.requests
    assert search.path == "/search"
    assert search.body["max_results"] == 5
    assert extract.path == "/extract"
    assert extract.body["urls"] == [url]
    assert extract.headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {"detail": {"error": f"Bad {KEY}"}}), "Check TAVILY_API_KEY"),
        ((432, {"detail": {"error": f"Plan limit for {KEY}"}}), "quota is spent"),
        ((429, {"detail": {"error": "Slow down"}}), "Slow down"),
        ((500, {}), "Tavily failed"),
        ({"results": [], "failed_results": [{"url": "u", "error": "Blocked"}]}, "Blocked"),
    ],
)
def test_tavily_failures_name_the_cause_and_never_the_key(server, answer, message):
    server.play(answer)
    with pytest.raises(WebError, match=message) as error:
        TavilyWeb(KEY, server.address).read("https://bees.example")
    assert KEY not in str(error.value)


def test_tavily_times_out(server):
    released = Event()

    def answer_too_late(request):
        released.wait(30)
        return {}

    server.answer = answer_too_late
    with pytest.raises(WebError, match="took over"):
        TavilyWeb(KEY, server.address, timeout=0.05).search("bees")
    released.set()
