import shlex
from dataclasses import replace

import pytest

from featcore.lab.snippets import THRESHOLD, write_snippet


def snippet(name):
    return write_snippet([], [], [name, "b.jpg"], {"mask_a": "1,2,3,4,5,6"}, {}, [])


@pytest.mark.parametrize("name", ["Zoë's cat & dog.jpg", "$(x) `y` %z%.jpg"])
def test_a_name_stays_one_word_in_a_posix_shell(name):
    assert shlex.split(snippet(name).command)[2] == name


def test_windows_gets_double_quotes_or_no_command():
    plain, odd = (replace(snippet(n), is_for_windows=True) for n in ("Zoë's & b.jpg", "$(x).jpg"))
    wanted = f'featcore match "Zoë\'s & b.jpg" b.jpg --mask-a "1,2,3,4,5,6" --threshold {THRESHOLD}'
    assert (plain.command, odd.command) == (wanted, None)
