import pytest

from evidence_ledger.checks.text.language.quotes import is_placeholder, occurs_in
from evidence_ledger.checks.text.language.text import Text


@pytest.mark.parametrize(
    "passage",
    [
        *["", " \n", "\u200b", "N/A", "n.a.", "...", "…", "-", "TODO", "<quote>", "[insert quote here]", "null"],
        *["{{passage}}", "(no quote available)", "Lorem ipsum dolor sit amet", "see above", "<verbatim passage>"],
    ],
)
def test_a_stand_in_is_a_placeholder(passage):
    assert is_placeholder(passage)


@pytest.mark.parametrize("passage", ["7", "0", "ok", "false", "[]", '{"stock": 7}', "<b>ok</b>", "是", "Not Found"])
def test_short_real_output_is_no_placeholder(passage):
    assert not is_placeholder(passage)


@pytest.mark.parametrize(
    ("passage", "recorded"),
    [
        ("keeps messages for 14 days", "It  keeps\nmessages\u00a0for 14 days."),
        ('He said "it\'s done"', "He said “it’s done”."),
        ("The limit is 10 seats.", '<p>The <a href="/x">limit</a> is <b>10</b> seats.</p>'),
        ("The limit is 10 seats.", "> The [limit](https://a.example/x_(y)) is **10** `seats`."),
        ("R&D costs < 5%", "R&amp;D costs &lt; 5&#37;"),
        ('Café "Nord" is open', '{"body": "Caf\\u00e9 \\"Nord\\"\\nis open"}'),
        ("C:\\new\\temp", '{"path": "C:\\\\new\\\\temp"}'),
        ('{"stock": 7, "bins": [1, 2]}', '{"stock":7,"bins":[1,2]}'),
        ('"delta": -5', '{"delta":-5}'),
        ("Acme opened … in Oslo [...] today", "Acme opened a plant in Oslo, it said today."),
        ("Acme has 42GB", "<b>A</b>cme has 42 GB"),
        ("It rose. It fell.", "It rose.[12] It fell."),
        ("5 seats", "- 5 seats"),
        ("10 - 20 seats", "10–20 seats"),
        ("有900名员工", "公司有９００名员工。"),
        ("Moss grew on the roof and the wall", "Moss grew on the roof [4, 7–9] and the wall"),
        ("Moss grew on the roof [4] and the wall", "Moss grew on the roof [4] and the wall."),
        ("Moss grew on the roof and the wall", "Moss grew on the roof[^damp] and the wall"),
        ("Moss grew on the roof and the wall", "Moss grew on the roof[[3]](https://a.example/M#n3) and the wall"),
        ("Moss grew on the roof and the wall", 'Moss grew on the roof<sup><a href="#n">3</a></sup> and the wall'),
        ("Moss grew on the roof and the wall", "Moss grew on the roof¹² and the wall"),
        ("Moss grew on the roof and the wall", "Moss grew on the roof (Lie et al., 2019) and the wall"),
        ("It grew. It spread.", "It grew.[citation needed] It spread."),
        ("It covers 12 roofs", "It covers [12](https://a.example/list) roofs"),
        ("the job runs each night", "     9→the job runs\n    10→each night"),
        ("the job runs each night", "docs/a.md:9:the job runs\ndocs/a.md-10-each night"),
        ("the job runs each night", '{"text": "9\\tthe job runs\\n10\\teach night"}'),
        ("the job runs each night", "the job runs\nPage 3 of 12\neach night"),
        ("the job runs each night", "the job runs\n\n- 3 -\n\neach night"),
        ("3 passed in 2s", "\x1b[1;32m3 passed\x1b[0m in 2s"),
        ("3 passed in 2s", '"\\u001b[32m3 passed\\u001b[0m in 2s"'),
        ("the valve was replaced", "Afterthefirsttestthevalvewasreplacedbyhand."),
        ("<script>var plan = 1</script>", "<p>Hi</p><script>var plan = 1</script>"),
        ("7", "17 27 " * 200 + "7"),
    ],
)
def test_form_makes_no_difference(passage, recorded):
    assert occurs_in(Text(passage), Text(recorded))


@pytest.mark.parametrize(
    ("passage", "recorded"),
    [
        ("4 GB", "14 GB"),
        ("4 GB", "2.4 GB"),
        ("4 GB", "2,4 GB"),
        ("it has 4", "it has 4.5"),
        ("it has 1", "it has 1,400"),
        ("growth was 5%", "growth was -5%"),
        ("5% growth", "−5% growth"),
        ("$5 net", "-$5 net"),
        ("42 GB", "4.2 GB"),
        ("42 GB", "4 2 GB"),
        ("5 mg", ".5 mg"),
        ("costs $5", "costs €5"),
        ("latency > 5 ms", "latency < 5 ms"),
        ("safe to eat", "unsafe to eat"),
        ("in Oslo ... Acme opened", "Acme opened a plant in Oslo"),
        ("It is open", "It is not open"),
        ("It covers 12 roofs", "It covers [12] roofs"),
        ('"bins": [1, 3]', '{"bins": [1, 2]}'),
        ("use items[1] here", "use items[0] here"),
        ("the job runs 10 times", "9\tthe job runs\n10\t20 times"),
        ("it holds litres", "it holds\n40\nlitres"),
        ("safe to drink at once", "Thewaterfromthewellisunsafetodrinkatonce."),
        ("the plan is free", "<p>Prices</p><script>note = ' the plan is free '</script>"),
        ("the plan is free", "<style>/* the plan is free */</style><!-- the plan is free -->"),
        ("...", "anything at all"),
    ],
)
def test_a_changed_word_or_number_is_a_difference(passage, recorded):
    assert not occurs_in(Text(passage), Text(recorded))


def test_the_script_of_a_file_is_its_text():
    assert occurs_in(Text("retries = 3"), Text("<script> retries = 3 </script>"), as_page=False)


def test_a_page_that_is_quoted_very_often_gives_the_same_answers():
    page = Text(" ".join(f"Shelf {number} holds {number * 7} jars." for number in range(300)))
    for number in range(300):
        assert occurs_in(Text(f"shelf {number} ... {number * 7} jars"), page)
        assert not occurs_in(Text(f"Shelf {number} holds {number * 7 + 1} jars."), page)
