"""Why a result is doubtful, or missing."""

from typing import Self


class Reason(str):
    """A sentence for people, with a `code` for programs. It is free of identity.

    >>> reason = Reason("late-start", "Contraction had begun before the first frame.")
    >>> reason.code, reason.startswith("Contraction")
    ('late-start', True)
    """

    code: str

    def __new__(cls, code: str, sentence: str) -> Self:
        reason = super().__new__(cls, sentence)
        reason.code = code
        return reason

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)
