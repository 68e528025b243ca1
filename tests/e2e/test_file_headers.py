"""Headers of two rows, and clean files that look like them."""

import pytest

from tests.e2e.test_files import define, deliver, rows

TABLE = "id,name,net,tax\n1,a,10,2\n2,b,20,4\n"
ROWS = [("1", "a", "10", "2"), ("2", "b", "20", "4")]
GROUPS = ["Item,,Amounts,\n", "Item,Item,Amounts,Amounts\n", ",,Amounts,\n"]


def load(project, content, status=0, **keys):
    define(project, files="in.csv", **keys)
    deliver(project, "in.csv", content)
    return project.run(status=status).stderr


@pytest.mark.parametrize("groups", [*GROUPS, "A,B,C,D\n"])
def test_a_name_that_the_table_declares_finds_the_header(project, groups):
    load(project, groups + TABLE, key="id")
    assert rows(project) == ROWS


def test_the_columns_that_the_table_has_find_the_header(project):
    load(project, TABLE)
    load(project, GROUPS[0] + TABLE + "3,c,30,6\n")
    assert rows(project) == [*ROWS, ("3", "c", "30", "6")]


@pytest.mark.parametrize("groups", GROUPS)
def test_group_names_over_an_untyped_table_are_named_as_the_cause(project, groups):
    said = load(project, groups + TABLE, status=1)
    assert "in.csv:1: the header seems to have two rows" in said and "`skip: 1`" in said
    load(project, groups + TABLE, skip=1)
    assert rows(project) == ROWS


def test_names_that_are_spread_over_both_rows(project):
    content = "id,Amounts,\n,net,tax\n1,10,2\n"
    assert "seems to have two rows" in load(project, content, 1, types={"net": "int"})
    assert "if the header has two rows" in load(project, content, 1, types={"id": "int"})


def test_a_row_of_units(project):
    content = "name,weight\n,kg\na,10\n"
    assert "if the header has two rows" in load(project, content, 1, types={"weight": "int"})
    assert "in.csv:2: words stand above figures" in load(project, content)


@pytest.mark.parametrize(
    "content, keys",
    [
        ("name,amount\nx,pending\ny,1\n", {}),
        (",name,amount\nfirst,x,pending\nsecond,y,1\n", {}),
        ("name,,amount\nx,note,n/a\ny,,1\n", {}),
        ("name,,amount\nx,note,pending\ny,,1\n", {"key": "name"}),
        ("field,kind\nkind,text\nfield,text\n", {"key": "field, kind"}),
    ],
)
def test_a_first_row_of_words_is_a_row(project, content, keys):
    load(project, content, **keys)
    assert len(rows(project)) == 2
