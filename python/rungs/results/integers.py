"""Whole numbers, as people and spreadsheets write them. The rule is bench/shapes/number.c's."""

import re
from decimal import Decimal

TO_ASCII = str.maketrans("\u2212\u2019\u00a0\u202f\u2009E", "-'   e")
GROUP = r"\d{3}(?![\de])"
WHOLE_PART = re.compile(rf"([-+]?)([1-9]\d{{0,2}}([,.' ]){GROUP}(?:\3{GROUP})*|\d+)", re.ASCII)
FRACTION_AND_EXPONENT = re.compile(r"(?:([.,])(\d*))?(?:e\+?0*(\d\d?))?", re.ASCII)
NOT_WHOLE = "is not a whole number"


def parse_whole(text: str, decimal_comma: bool) -> int:
    """Reads 1760, -2, 1,760, 1 760, 1'760, 1.000.000, 1760.0 or 1.760e3.

    A ValueError names the fault, in words that follow the quoted text. With `decimal_comma`, 1,000
    could be 1 and is refused.
    """
    text = text.translate(TO_ASCII)
    start = WHOLE_PART.match(text)
    end = start and FRACTION_AND_EXPONENT.fullmatch(text, start.end())
    if not start or not end:
        raise ValueError(NOT_WHOLE)
    sign, whole, separator = start.groups("")
    mark, fraction, exponent = end.groups("")
    groups = whole.split(separator) if separator else [whole]

    if whole[0] == "0" and len(whole) > 1:
        raise ValueError("has a leading zero. Did a thousands separator split a number?")
    may_be_decimal = separator == "." or (separator == "," and decimal_comma and groups[1] == "000")
    if may_be_decimal and len(groups) == 2 and not end[0]:
        raise ValueError(
            "is ambiguous: the mark could be decimal, or for thousands. Write plain digits"
        )
    if 0 < len(fraction) < int(exponent or 0):
        raise ValueError("may have been rounded. Write every digit")
    value = Decimal(f"{sign}{''.join(groups)}.{fraction}e{exponent or 0}")
    if value != int(value) or (mark and mark == separator):
        raise ValueError(NOT_WHOLE)
    return int(value)
