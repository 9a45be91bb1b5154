"""Whether a link vouches for its sentence, or only sends the reader somewhere (T11).

A link to a page that the run never read fails the step if it is taken for a citation. So it is one
only where the sentence states something and the link stands as a citation does.
"""

import re

from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.text.language.citation_words import any_of

_HERE = "\ufffc"  # stands for the link in its sentence
_GO = any_of("directing_verbs")
_SENDS_THE_READER = re.compile(
    rf"""
      (?: \A\W*+ | [,:;]\ | \b(?:just|then|now|simply|or)\ (?=(?:visit|go|click|open|see|check)\ ) )  # an order
      (?:(?:just|then|now|next|simply|also),?\ )? {_GO}
      (?: :?\ ?[*<]*+{_HERE}
        | \ (?:the|an?|your|our|this|these|its?|them|us|to|at|out|up|in|into|on|over|for|more|here|now)\b )
    | \A\W*?{_HERE}{_GO}\b
    | \byou(?:\ can|\ could|\ may|\ might|\ should|\ will|\ need|\ must|['’]ll)\b(?:\ \w++){{0,3}}?\ {_GO}\b
    | \bfor\ (?:more|further|additional|full|the\ full|details|help|instructions)\b(?!\ than)
    | \bmore\ (?:info|information|details) | \bplease\b | \blet\ (?:us|me)\ know | \bfeel\ free
    | \b(?:link|url)\ \({_HERE} | \bI\ (?:recommend|suggest) | \bhere(?:\ is|\ are|['’]s)\b
    | \bcan\ be\ (?:found|downloaded|viewed|accessed|tracked|reached|seen|read)
    | \b(?:is|are)\ (?:now\ )?(?:available|live|running|hosted|ready|up|online)(?:\ (?:at|on|here|from))?\W*?{_HERE}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TELLS_OF_OUR_WORK = re.compile(
    rf"""
      \b(?:I|we)(?:['’]ve|\ have)?(?:\ just|\ also|\ now)?\ {any_of("reporting_verbs")}\b
    | \A\W*+(?:opened|created|pushed|deployed|filed|uploaded|saved|posted|merged|submitted|done|your)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_INTRODUCES_A_SOURCE = re.compile(
    r"""(?: \baccording\ to | \bper | \bbased\ on | \b(?:sources?|refs?|references?|citation|quellen?|fuente)\W*+
          | \b(?:stated|noted|reported|documented|described|confirmed|shown|explained|mentioned|listed)\ (?:in|at|on|by)
          | \bcf\. | \blaut | \bselon | \bsegún | 来源\W*+ | 根据 )(?:\ (?:[\w'’]++\ ){0,3}?)?\(?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_SAYS = re.compile(r" ?(?:says|said|states|reports|reported|notes|shows|confirms|lists)\b")
_LEADS_TO_A_PLACE = re.compile(
    r"""(?:\b(?: at|to|on|in|under|via|from|through|is|are|was|be|as|of|for|with|against|visit|see|open|use|here|out
               | url|link|endpoint|unter|auf|sur|à|en|em|op )|访问|=)[ *]*+\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMES_A_PLACE = re.compile(rf"\b{any_of('place_words')}\W*+\Z", re.IGNORECASE)
_LEADS_TO_OUR_PLACE = re.compile(r"\b(?:at|on|in|to|via|through|from|using) (?:our|your|my|this) \Z", re.IGNORECASE)
_OUR_PLACE = re.compile(r"(?:our|your|my|this) |.{0,30}#\d", re.IGNORECASE)
_POINTING_WORDS = re.compile(r"\W*+(?:(?:click )?here|this (?:link|page|form)|link)\W*+", re.IGNORECASE)
_NOTE_WORDS = re.compile(r"\W*+(?:(?:sources?|ref|citation)\W*+\d*+|\d++)\W*+", re.IGNORECASE)
_OUR_OWN_MACHINE = re.compile(r"localhost|127\..*|0\.0\.0\.0|\[::1\]|10\.[\d.]+|192\.168\..*|.*\.local(?:host)?")
_FIGURE = re.compile(r"(?<![\w#])\d")
_LOOKS_JUST_BEFORE = 60
_SHORTEST_STATEMENT_WORDS = 4


def link_cites(url: str, anchor: str, before: str, after: str, *, was_read: bool) -> bool:
    """`before` and `after` are the sentence around the link.

    `anchor` is those of its words that are part of that.
    """
    just_before = before[-_LOOKS_JUST_BEFORE:]
    if _INTRODUCES_A_SOURCE.search(just_before):
        return True
    address = parse_address(url)
    if not was_read and address and _OUR_OWN_MACHINE.fullmatch(address.host):
        return False
    sentence = f"{before}{_HERE}{anchor}{after}"
    points = bool(_SENDS_THE_READER.search(sentence) or _TELLS_OF_OUR_WORK.search(sentence))
    is_aside = before.count("(") > before.count(")") and not anchor
    is_a_place = _LEADS_TO_A_PLACE.search(just_before) is not None
    names_a_place = _NAMES_A_PLACE.search(just_before) is not None
    if is_aside:
        # "You can keep 5 keys (URL)" addresses the reader, but it states a figure.
        states_a_figure = _FIGURE.search(before) and not (names_a_place or _TELLS_OF_OUR_WORK.search(sentence))
        return was_read or not points or bool(states_a_figure) or just_before.rstrip().lower().endswith("(see")
    if anchor:
        return _anchor_cites(anchor, before, after, points=points, is_a_place=is_a_place, was_read=was_read)
    if _SAYS.match(after):
        return True
    if before.rstrip("* ").endswith((":", "：", "-", "–", "—", "→")):
        is_a_statement = len(before.split()) >= _SHORTEST_STATEMENT_WORDS and not names_a_place
        return not points and (is_a_statement or (was_read and len(before.split()) > 2))
    if is_a_place:
        is_credited = was_read and before.endswith(("via ", "from "))
        return not points and (is_credited or before.lower().endswith("see "))
    is_inside_the_sentence = any(map(str.isalpha, after))
    return was_read or not (points or is_inside_the_sentence)


def is_a_note(anchor: str) -> bool:
    """A link whose text is "1" or "source" can only be a citation."""
    return _NOTE_WORDS.fullmatch(anchor) is not None


def _anchor_cites(
    anchor: str,
    before: str,
    after: str,
    *,
    points: bool,
    is_a_place: bool,
    was_read: bool,
) -> bool:
    if _POINTING_WORDS.fullmatch(anchor):
        return False
    if points:
        return was_read and not is_a_place and any(map(str.isalpha, after))
    is_a_title = not any(map(str.isalpha, before)) and after.lstrip("* ")[:1] in ("", "-", "–", "—", ":")
    is_our_place = is_a_place and _OUR_PLACE.match(anchor)
    is_a_destination = is_our_place or _LEADS_TO_OUR_PLACE.search(before[-_LOOKS_JUST_BEFORE:])
    has_a_caption = before.rstrip("* ").endswith(":") and not any(map(str.isalpha, after))
    return was_read or not (is_a_title or has_a_caption or is_a_destination)
