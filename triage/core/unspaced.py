"""The scripts that are written without spaces between words, as ranges for a regular expression's character class.

Each set holds the one before it and a little more.
"""

_THAI = "\u0e00-\u0e7f"
_LAO = "\u0e80-\u0eff"
_KANA = "\u3040-\u30ff"
_HAN = "\u3400-\u9fff"
#: Radicals, punctuation, Bopomofo and Yi: the other blocks around those two.
_OTHER_CJK = "\u2e80-\u303f\u3100-\u33ff\ua000-\ua4cf"
#: With the small scripts that Unicode puts before it.
_HANGUL = "\ua4d0-\ud7af"

#: Where keywords are pairs of characters. Punctuation is no part of a word, so its blocks are left out.
UNSPACED_LETTERS = _THAI + _KANA + _HAN
#: What search indexes a character at a time. Stored sessions were indexed so, and a change here would hide them.
UNSPACED = UNSPACED_LETTERS + _LAO + _OTHER_CJK
#: Where redaction needs no gap around a name. Korean has spaces, but joins a particle to the name before it.
UNSPACED_OR_KOREAN = UNSPACED + _HANGUL
