import pytest

from twin_runtime.domain.errors import InputError
from twin_runtime.web.pages.forms import Form
from twin_runtime.web.pages.team_form import read_names


@pytest.mark.parametrize("typed", ["7.5", " 7,5 ", "7:30", "7h30", "7 H 30"])
def test_hours_are_read_as_people_type_them(typed):
    assert Form({"sleep": typed}).hours("sleep", "sleep", 0, 24) == 7.5


@pytest.mark.parametrize("typed", ["1,200", "1.200"])
def test_what_may_be_a_thousands_mark_is_not_guessed(typed):
    with pytest.raises(InputError, match="thousands mark"):
        Form({"kcal": typed}).number("kcal", "calories")


@pytest.mark.parametrize(
    "pasted", ["Åse\r\nBo\r\n\r\n", "Åse, Bo", "1. A\u030ase\n2. Bo\t", "• Åse\n• Bo"]
)
def test_names_are_read_as_people_paste_them(pasted):
    assert read_names(Form({"names": pasted})) == ["Åse", "Bo"]


def test_a_name_given_twice_is_not_taken_for_one_person():
    with pytest.raises(InputError, match="twice"):
        read_names(Form({"names": "Bo\nbo"}))
