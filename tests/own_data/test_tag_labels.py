"""Labels that are sets of tags, as labelling tools export them and as people type them."""

import json
import random
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from conftest import write
from PIL import Image
from scipy import sparse

from dataeff_core import InputError, as_data
from dataeff_core.base import as_csv
from dataeff_core.catalog import Catalog
from dataeff_own_data import Folder, Npz, Table
from dataeff_own_data.reading import NOTATIONS

TEXTS = [f"ticket about topic {word}" for word in ("one", "two", "three", "four", "five")]
TAGS = [["billing", "urgent"], ["billing"], [], ["login", "urgent"], None]
WANTED = {item: set(tags) for item, tags in enumerate(TAGS[:4], 1)}
NAMES = ["urgent", "billing", "login"]
MATRIX = np.array([[np.nan if tags is None else name in tags for name in NAMES] for tags in TAGS], float)
VECTORS = np.arange(10.0).reshape(5, 2)


def tags_by_item(data):
    labels = np.concatenate([split.labels for split in data.splits().values()])
    assert labels.dtype == bool
    tag_sets = map(set, data.target.readable(labels, data.classes))
    return dict(zip(data.labelled_names.tolist(), tag_sets, strict=True))


def load(path="t.csv", **parameters):
    return Table(Path(path), target="tags", **parameters).load()


def table_of(cells, **parameters):
    pd.DataFrame({"text": TEXTS[: len(cells)], "label": cells}).to_csv("t.csv", index=False)
    return load(**parameters)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["billing;urgent", "billing", "[]", "login;urgent", ""], None),
        ([" urgent ; billing;billing;", ";billing", "[ ]", "urgent;;login", "NA"], None),
        (["billing\nurgent", "billing", "[]", "login;\r\nurgent", ""], None),
        (["[billing];[urgent]", "[billing]", "[]", "[login]; [urgent]", ""], None),
        (["billing, urgent", "billing,", "[]", "login,urgent", ""], ","),
        (["billing urgent", "billing", "[]", "login  urgent", ""], " "),
        (["billing\nurgent", "billing", "[]", "login\nurgent", ""], "\n"),
        (["['billing', 'urgent']", "['billing']", "[]", '["login","urgent"]', ""], None),
        (["['billing' 'urgent']", "('billing',)", "set()", "{'login', 'urgent'}", ""], None),
        (["[billing, urgent]", "[np.str_('billing')]", "{}", "{login,urgent}", ""], None),
        (
            ['{"choices": ["billing", "urgent"]}', "billing", "[]", "{'choices': ['login', 'urgent']}", ""],
            None,
        ),
    ],
)
def test_every_way_to_write_tags_gives_the_same_data(cells, separator):
    data = table_of(cells, separator=separator)
    assert tags_by_item(data) == WANTED
    assert data.fingerprint == table_of([tags and ";".join(tags) for tags in TAGS]).fingerprint


def write_records(records):
    lines = [json.dumps({"text": text, **record}) for text, record in zip(TEXTS, records, strict=True)]
    return write("t.jsonl", "\n".join(lines))


def test_real_lists_are_read_from_parquet_and_from_the_exports_of_labelling_tools():
    pd.DataFrame({"text": TEXTS, "label": TAGS}).to_parquet("t.parquet")
    assert tags_by_item(load("t.parquet")) == WANTED
    assert tags_by_item(as_data(pd.read_parquet("t.parquet"), "label", target="tags")) == WANTED

    label_studio = [{"choices": TAGS[0]}, "billing", {"choices": []}, {"choices": TAGS[3]}, None]
    assert (
        tags_by_item(load(write_records({"topic": cell} for cell in label_studio), label="topic")) == WANTED
    )

    prodigy = [{"accept": tags or [], "answer": "ignore" if tags is None else "accept"} for tags in TAGS]
    assert tags_by_item(load(write_records(prodigy), label="accept", text="text")) == WANTED


def test_empty_lists_can_stand_for_items_that_nobody_has_labelled(caplog):
    doccano = write_records({"label": tags or []} for tags in TAGS)
    assert load(doccano).unlabelled is None
    assert 'no_label=["[]"]' in caplog.text
    assert load(doccano, no_label=("[]",)).unlabelled_names.tolist() in ([3, 5], [5, 3])


def flags_of(*rows):
    lines = [f"{text},{row}" for text, row in zip(TEXTS, rows, strict=True)]
    write("t.csv", "\n".join(["text,urgent,billing,login", *lines]))
    return load(label=tuple(NAMES))


@pytest.mark.parametrize(
    "rows",
    [
        ("1,1,0", "0e0,1.0,0", "0,0,0", "1,0,1", ",,"),
        ("TRUE,yes,False", "no,Y,N", "no,no,no", "True,false,Yes", "NA,,"),
        ("x,X,", ",x,", "0,,", "x,,x", ",,"),
    ],
)
def test_a_column_for_each_tag(rows):
    data = flags_of(*rows)
    assert tags_by_item(data) == WANTED
    assert data.classes == tuple(NAMES) and data.inputs == "texts"
    with pytest.raises(InputError, match=r'give label=\["urgent","billing","login"\], target="tags"'):
        Table(Path("t.csv")).load()


@pytest.mark.parametrize(
    ("row", "message"), [("1,,0", "row 6: the column 'billing' is empty"), ("1,maybe,0", "row 6: .*'maybe'")]
)
def test_an_unclear_flag_is_named(row, message):
    with pytest.raises(InputError, match=message):
        flags_of("1,1,0", "0,1,0", "0,0,0", "1,0,1", row)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["a, b", "c, d"], 'give separator=","'),
        (["a#b", "b#a"], 'give separator="#"'),
        (["clear road", "clear", "road water", "water"], 'give separator=" "'),
        (["a;b", "a, b"], "row 3: 'a, b' seems to be several tags"),
        (["a", "['a', 'b'"], "row 3: .* is not a list of tags"),
        (["a", '[[0, 5, "PERSON"]]'], "row 3: .* is not a list of tags"),
        (["a", "['a', __import__('os').mkdir('ran')]"], "is not a list of tags"),
        (["billing", "Billing;login"], "differ only in case"),
        (["[]", "[]"], "No item .* has a tag"),
    ],
)
def test_unclear_tags_are_named(cells, message):
    with pytest.raises(InputError, match=message):
        table_of(cells)
    assert not Path("ran").exists()


@pytest.mark.parametrize("separator", [None, ",", " ", "|"])
def test_what_is_written_reads_back_the_same(separator):
    names = [
        "a",
        "b c",
        "a;b",
        "b",
        "x, y",
        "it's",
        'say "no"',
        "None",
        "007",
        "1",
        "200",
        "=1+1",
        "-",
        "[x]",
        "é|",
    ]
    generator = random.Random(0)
    labels = [[name] for name in names] + [generator.sample(names, n % 4) for n in range(60)]
    notation = NOTATIONS["tags"](separator=separator, known=names)
    notation = NOTATIONS["tags"](**json.loads(json.dumps(attrs.asdict(notation))))
    rows = [{"x": n / 7, "label": notation.cell(tags)} for n, tags in enumerate(labels)]
    write("t.csv", as_csv(rows))
    assert tags_by_item(load(separator=separator)) == dict(enumerate(map(set, labels), 1))
    assert notation.cell(["a", "é"]) == f"a{separator or ';'}é"


def test_classes_name_and_describe_tags_before_any_label():
    pd.DataFrame({"text": TEXTS}).to_csv("t.csv", index=False)
    entry = 'table(path="t.csv", target="tags", classes={"urgent": "cannot wait", "billing": ""})'
    [choice] = Catalog().choose("dataset", entry)
    data = choice.instance.load()
    assert (data.classes, data.descriptions) == (("urgent", "billing"), {"urgent": "cannot wait"})
    assert data.train.labels.shape == (0, 2) and len(data.unlabelled) == 5
    assert load(label=None).classes == ()
    with pytest.raises(InputError, match="Unknown tag 'login'"):
        table_of(["urgent;login"] * 2, classes=("urgent",))


def test_a_partly_filled_column_of_tags_needs_no_name():
    cells = [tags and ";".join(tags) for tags in TAGS]
    pd.DataFrame({"text": TEXTS, "note": ["call; soon", *[""] * 4], "topics": cells}).to_csv(
        "t.csv", index=False
    )
    assert tags_by_item(load()) == WANTED


@pytest.mark.parametrize("printed", [str, json.dumps, lambda row: str(np.array(row, float))])
def test_a_cell_may_list_a_0_or_a_1_for_each_tag(printed):
    cells = [*map(printed, MATRIX[:4].astype(int).tolist()), ""]
    assert tags_by_item(table_of(cells, classes=tuple(NAMES))) == WANTED
    assert tags_by_item(table_of(cells)) == {1: {"0", "1"}, 2: {"1"}, 3: set(), 4: {"0", "2"}}
    with pytest.raises(InputError, match="has 3 places, and there are 2 tags"):
        table_of(cells, classes=("a", "b"))


def test_the_tags_0_and_1_are_no_flags_beside_other_lists():
    assert tags_by_item(table_of(["[0, 1]", "[2]", "[1]"])) == {1: {"0", "1"}, 2: {"2"}, 3: {"1"}}


@pytest.mark.parametrize("sign", "\uff1b\uff0c\u3001")
def test_a_wide_sign_between_tags_is_noticed(sign):
    cells = [sign.join(tags) or "[]" for tags in TAGS[:4]]
    with pytest.raises(InputError, match=f'separator="{sign}"'):
        table_of(cells)
    assert tags_by_item(table_of(cells, separator=sign)) == WANTED


def test_a_list_may_have_some_rows_ticked_and_others_typed():
    write("t.csv", "text,billing,urgent\nfirst one,1,0\nsecond one,,\nthird one,,")
    write("l.csv", "item,label,guess,chosen_by,billing,urgent\n2,,,random,x,x\n3,urgent,,random,,")
    data = load(label=("billing", "urgent"), labels=(Path("l.csv"),))
    assert tags_by_item(data) == {1: {"billing"}, 2: {"billing", "urgent"}, 3: {"urgent"}}


def with_lists(*texts):
    paths = [Path(write(f"list{n}.csv", text)) for n, text in enumerate(texts)]
    return tags_by_item(
        table_of(["billing;urgent", "billing", "[]", "login;urgent", ""], labels=tuple(paths))
    )


def test_a_review_changes_only_what_was_changed(caplog):
    corrected = "item,label\n1,login\n3,login"
    review = (
        "item,label,guess,label_before\n"
        "1,Urgent; billing,,billing;urgent\n2,[],,billing\n3,[],,[]\n4,,,login;urgent"
    )
    assert with_lists(corrected, review) == {1: {"login"}, 2: set(), 3: {"login"}, 4: {"login", "urgent"}}
    assert "row 5: an emptied cell" in caplog.text


def test_a_list_may_bring_a_new_tag_and_another_spelling():
    assert with_lists("item,label,guess,chosen_by\n5,Billing;refund,,random")[5] == {"billing", "refund"}
    with pytest.raises(InputError, match="seems to be several tags"):
        with_lists('item,label,guess,chosen_by\n5,"billing, refund",,random')


@pytest.mark.parametrize(
    "text",
    [
        "file,label\n1,billing;urgent\n2,billing\n3,[]\n4,login;urgent",
        "file,label\n1,billing\n1,urgent\n2,billing\n3,[]\n4,login\n4,urgent",
        "file, Unlabeled, billing, login, urgent\n1,0,1,0,1\n2,0,1,0,0\n3,0,0,0,0\n4,0,0,1,1\n5,1,0,0,0",
    ],
)
def test_a_folder_gets_tags_from_a_file(text):
    Path("photos").mkdir()
    for n in range(1, 6):
        Image.new("L", (8, 8), 50 * n).save(f"photos/{n}.png")
    data = Folder(Path("photos"), labels=(Path(write("tags.csv", text)),), target="tags").load()
    assert tags_by_item(data) == {f"{item}.png": tags for item, tags in WANTED.items()}


def test_programs_give_lists_sets_matrices_or_frames():
    frame = pd.DataFrame(MATRIX, columns=NAMES)
    np.savez("d.npz", x=VECTORS, y=MATRIX)
    for y in (TAGS, [tags and frozenset(tags) for tags in TAGS], pd.Series(TAGS)):
        assert tags_by_item(as_data(TEXTS, y, target="tags")) == WANTED
    for data in [
        as_data(TEXTS, frame, target="tags"),
        as_data(frame.assign(text=TEXTS), NAMES, target="tags"),
        as_data(TEXTS, MATRIX, target="tags", classes=NAMES),
        as_data(TEXTS, [*MATRIX[:4].astype(bool).tolist(), None], target="tags", classes=NAMES),
        as_data(TEXTS[:4], sparse.csr_matrix(MATRIX[:4]), target="tags", classes=NAMES),
        Npz(Path("d.npz"), target="tags", classes=tuple(NAMES)).load(),
    ]:
        assert tags_by_item(data) == WANTED and data.classes == tuple(NAMES)


def test_a_matrix_keeps_its_columns_and_a_test_set_has_the_same():
    y = np.c_[np.eye(4, 11, dtype=bool), np.ones(4, bool)]
    data = as_data(VECTORS[:3], y[:3], test=(VECTORS[3:4], y[3:]), target="tags")
    assert data.classes == tuple(map(str, range(12))) and np.array_equal(data.test.labels, y[3:])
    with pytest.raises(InputError, match="12 columns, and there are 3 tags"):
        as_data(VECTORS[:4], y, target="tags", classes=NAMES)


def test_a_column_that_is_one_of_the_tags_gets_a_caution():
    generator = np.random.default_rng(0)
    flags = generator.random((40, 3)) < 0.4
    frame = pd.DataFrame({"size": generator.normal(size=40), "rush": flags[:, 0], "paid": np.arange(40) % 2})
    [caution] = as_data(frame, flags, target="tags", classes=NAMES).cautions
    assert "'rush'" in caution and "'urgent'" in caution


def test_lists_that_pandas_has_read_as_text_are_lists():
    assert as_data(TEXTS[:3], ["['oak']", "['elm']", "[]"]).classes == ("elm", "oak")
    with pytest.raises(InputError, match='target="tags"'):
        as_data(TEXTS[:3], ["['oak', 'elm']", "['elm']", "[]"])
