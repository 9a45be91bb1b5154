"""Finds runs of tokens in a page, at a cost that does not grow with the page for each further quote."""

from bisect import bisect_left
from functools import cached_property
from itertools import accumulate, pairwise

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge

# So many searches read the whole page. Later ones use an index, which costs about as much to build.
_MOST_SCANS = 64
# Text whose words are split differently has no such index. After this many searches it is not found.
_MOST_SQUEEZED_SCANS = 500
_MOST_PLACES = 200
_MOST_TRIES = 50
_TOKENS_FOR_A_PIECE = 10
# A run of this many letters is several words that lost their spaces.
_GLUED_LENGTH = 20


def find(text: str, sought: str, start: int = 0) -> int:
    """`str.find`, charged for as far as it read."""
    found = text.find(sought, start)
    end = found if found >= 0 else len(text)
    charge(prices.SEARCHED_CHAR, max(end - start, 0) + len(sought))
    return found


class TokenSearch:
    """The tokens of one page."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._spaced = f" {' '.join(tokens)} "
        self._scans = 0
        self._squeezed_scans = 0

    def holds(self, pieces: list[list[str]]) -> bool:
        """Whether the page has these runs in order, however either side divides letters into words."""
        charge(prices.SQUEEZED_TOKEN, sum(len(tokens) + _TOKENS_FOR_A_PIECE for tokens in pieces))
        return self._holds_spaced(pieces) or self._holds_squeezed(pieces)

    def _holds_spaced(self, pieces: list[list[str]]) -> bool:
        position = 0
        for tokens in pieces:
            piece = f" {' '.join(tokens)} "
            position = self._find(piece, tokens, position)
            if position < 0:
                return False
            position += len(piece) - 1
        return True

    def _find(self, piece: str, tokens: list[str], start: int) -> int:
        self._scans += 1
        if self._scans <= _MOST_SCANS:
            return find(self._spaced, piece, start)
        charge(prices.INDEXED_WORD, len(tokens))
        keys = [f"{one} {other}" for one, other in pairwise(tokens)] or tokens
        rarest = min(keys, key=lambda key: len(self._places.get(key, ())))
        offset = piece.index(f" {rarest} ")
        places = self._places.get(rarest, [])
        first = bisect_left(places, start + offset)
        tried = places[first : first + _MOST_PLACES]
        charge(prices.VOTE + len(piece) // 8, len(tried))
        for place in tried:
            if self._spaced.startswith(piece, place - offset):
                return place - offset
        return -1

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """Where each token and each pair of tokens stands in the spaced text."""
        charge(2 * prices.INDEXED_WORD, len(self._tokens))
        places: dict[str, list[int]] = {}
        position = 0
        for token, following in pairwise([*self._tokens, ""]):
            places.setdefault(token, []).append(position)
            places.setdefault(f"{token} {following}", []).append(position)
            position += len(token) + 1
        return places

    def _holds_squeezed(self, pieces: list[list[str]]) -> bool:
        position = 0
        tries = 0
        for tokens in pieces:
            self._squeezed_scans += 1
            if self._squeezed_scans > _MOST_SQUEEZED_SCANS:
                return False
            piece = "".join(_squeeze(tokens))
            position = find(self._squeezed, piece, position)
            while position >= 0 and not (self._may_part(position) and self._may_part(position + len(piece))):
                tries += 1
                if tries >= _MOST_TRIES:
                    return False
                position = find(self._squeezed, piece, position + 1)
            if position < 0:
                return False
            position += len(piece)
        return True

    @cached_property
    def _squeezed(self) -> str:
        return "".join(_squeeze(self._tokens))

    @cached_property
    def _boundaries(self) -> list[int]:
        return list(accumulate(map(len, _squeeze(self._tokens)), initial=0))

    def _may_part(self, position: int) -> bool:
        """Whether a quote may begin or end here: between tokens, or inside words that lost their spaces."""
        after = bisect_left(self._boundaries, position)
        if self._boundaries[after] == position:
            return True
        token = self._tokens[after - 1]
        is_after_prefix = self._squeezed.endswith(("un", "non", "not"), 0, position)
        return len(token) >= _GLUED_LENGTH and token[0].isalpha() and not is_after_prefix


def _squeeze(tokens: list[str]) -> list[str]:
    """Tokens that can be joined without spaces, yet never run two numbers into one."""
    charge(prices.SQUEEZED_TOKEN, len(tokens))
    return [token.replace(",", "|") + "|" if token[-1].isdigit() else token for token in tokens]
