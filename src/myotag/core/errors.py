"""The one exception that users are expected to meet, and how its messages name arguments.

A message names an argument of the library in backticks: `spacing`, or with a value, `spacing=1.4,1.8`. The
folder to write in is `output`. The command shows them as flags, and a cohort's tables as manifest columns.
"""

import re
from collections.abc import Collection

_ARGUMENT = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")
_IRREGULAR_FLAGS = {
    "`output`": "-o",
    "`directory`": "-o",
    "`base_first=False`": "--apex-first",
    "`seen_from_apex=False`": "--seen-from-base",
}


class InputError(ValueError):
    """A file, option or folder cannot be used. The message is one line: the cause, then the remedy."""

    def renamed(self, **names: str) -> "InputError":
        """The same error, for a caller that has other names for these arguments.

        >>> print(InputError("Give `frame`, such as `frame=0`.").renamed(frame="mask_frame"))
        Give `mask_frame`, such as `mask_frame=0`.
        """

        def rename(argument: re.Match[str]) -> str:
            return argument[0].replace(argument[1], names.get(argument[1], argument[1]), 1)

        return InputError(_ARGUMENT.sub(rename, str(self)))


def with_flags(message: str, *, columns: Collection[str] = ()) -> str:
    """The message with its arguments spelled as the command's flags, or as these columns of a manifest.

    >>> with_flags('Give `frame_time`, `axes="tyx"`, `center=(107, 130)`, `overwrite=True` or `output`.')
    'Give --frame-time, --axes tyx, --center 107,130, --overwrite or -o.'
    >>> with_flags("Give `series`, such as `series=3`, or `model`.", columns=["series"])
    'Give the manifest column series, such as series = 3, or --model.'
    """

    def spell(argument: re.Match[str]) -> str:
        name, value = argument[1], re.sub(r"""["'()\[\] ]""", "", argument[2] or "")
        if name in columns:
            return f"{name} = {value}" if value else f"the manifest column {name}"
        flag = _IRREGULAR_FLAGS.get(argument[0])
        return flag or "--" + name.replace("_", "-") + ("" if value in ("", "True") else f" {value}")

    return _ARGUMENT.sub(spell, message)
