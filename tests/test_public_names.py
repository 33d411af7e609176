import doctest
import inspect

import pytest

import featcore


@pytest.mark.parametrize("name", featcore.__all__)
def test_the_example_runs_and_every_keyword_is_explained(name):
    thing = getattr(featcore, name)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(thing), {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 1) == (0, True)
    if name != "InputError":
        signature = inspect.signature(thing)
        assert "numpy" not in str(signature)
        for each in signature.parameters.values():
            assert each.kind != each.VAR_KEYWORD
            assert each.name in thing.__doc__
