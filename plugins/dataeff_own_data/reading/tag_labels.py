"""Labels that are sets of tags."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, Self

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import literal, notices
from dataeff_core.contract import TAGS
from dataeff_own_data.reading.cells import Cells, as_cell, cell_text
from dataeff_own_data.reading.classes import Classes, in_order
from dataeff_own_data.reading.flags import as_matrix, flags_as_lists
from dataeff_own_data.reading.labels import (
    USUAL_MARKS,
    LabelType,
    folded,
    spellings,
    tidy,
    without_zero_fraction,
)
from dataeff_own_data.reading.notation import LabelArray, LabelColumn, Notation
from dataeff_own_data.reading.tag_lists import listed_flags, listed_tags
from dataeff_own_data.reading.targets import WIDE_SEPARATORS, MissingParameters

_USUAL_SEPARATOR = ";"
_COMMON_SEPARATORS, _RARE_SEPARATORS = ";,|" + WIDE_SEPARATORS, "#+&/"
_NO_TAGS = "[]"
_IN_BRACKETS = re.compile(r"^\[ ?([^\[\]]+?) ?\]$")
_FEW = 10


@attrs.frozen(kw_only=True)
class TagNotation(Notation):
    """A cell holds tags that are joined by the `separator`, or a list of them."""

    target = TAGS
    noun = "tag"
    advice_on_marks = advice_on_empty = " An item without tags is written []."

    separator: str | None = None
    """The sign that the user has named, if any."""
    known: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    """The tags so far."""
    columns: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    """The tags that came as columns of 0 and 1. They keep their order, and need no item."""

    @property
    def _sign(self) -> str:
        return self.separator or _USUAL_SEPARATOR

    def cell(self, label: Sequence[str]) -> str:
        joined = self._sign.join(label)
        # A spreadsheet would take 1,200 or 007 for a number, and 1/2 for a date.
        survives = joined[:1].isalpha() or re.fullmatch("0|[1-9][0-9]{0,8}", joined)
        has_a_sign = any(sign in tag for tag in label for sign in _COMMON_SEPARATORS)
        is_special = joined in USUAL_MARKS or joined == "set()"
        if survives and not (has_a_sign or is_special) and self._split(joined, self.known) == list(label):
            return joined
        return json.dumps(list(label), ensure_ascii=False)

    def _split(self, text: str, known: Collection[str]) -> list[str]:
        """Return the tags that a text joins. A known tag stays whole, even if it holds the separator."""
        if text in known:
            return [text]
        sign = self._sign.strip() or self._sign
        parts = _tidied(part for line in text.splitlines() for part in line.split(sign))
        # Alone in a cell, [bug] is a list that holds the tag bug.
        return [part if part in known else _IN_BRACKETS.sub(r"\1", part) for part in parts]

    def read(self, column: LabelColumn) -> tuple[Array, Self]:
        column = self._with_flags_named(column)
        labels, tags_by_row, typed_rows = self._parsed(column)
        self._refuse_other_separators(column, tags_by_row, typed_rows)
        found = {tag for tags in tags_by_row.values() for tag in tags}
        known = dict.fromkeys([*self.known, *column.flagged, *in_order(found)])
        return labels, attrs.evolve(self, known=tuple(known), columns=self.columns or column.flagged)

    def read_written(self, column: LabelColumn) -> Array:
        return self._parsed(column)[0]

    def _with_flags_named(self, column: LabelColumn) -> LabelColumn:
        """Turn cells that list a 0 or a 1 for each tag, such as [1, 0, 0], into lists of names."""
        rows = dict(column.distinct())
        texts = {cell: cell_text(cell).strip() for cell in rows}
        flags = {cell: listed for cell, text in texts.items() if (listed := listed_flags(text))}
        flags = {cell: listed for cell, listed in flags.items() if not self.is_mark(cell, column.no_label)}
        if not flags:
            return column
        width = max(map(len, flags.values()))
        others = (cell for cell in rows if texts[cell] and cell not in flags)
        has_other_labels = any(not self.is_mark(cell, column.no_label) for cell in others)
        if width == 2 and (has_other_labels or len(self.known) > 2):  # then [0, 1] holds the tags 0 and 1
            return column
        names = self._flag_names(width)
        lists = {}
        for cell, listed in flags.items():
            if len(listed) != len(names):
                problem = f"{texts[cell][:60]} has {len(listed)} places, and there are {len(names)} tags."
                raise column.error(rows[cell], f"{problem} Give a 0 or a 1 for each.")
            lists[cell] = _as_label(compress(names, listed))
        return attrs.evolve(column, cells=[lists.get(cell, cell) for cell in column.cells], flagged=names)

    def _flag_names(self, width: int) -> tuple[str, ...]:
        """Return the tags that a row of 0 and 1 without headings stands for. By default they are numbered."""
        return self.columns or self.known or tuple(map(str, range(width)))

    def _parsed(self, column: LabelColumn) -> tuple[Array, dict[Any, list[str]], list[Any]]:
        """Return the labels, the tags of each different cell by its row, and the rows that hold no list."""
        labels, rows, tags_of, texts = {}, {}, {}, {}
        for cell, row in column.distinct():
            text = cell_text(cell).strip()
            labels[cell], rows[cell] = tidy(text), row
            if self.is_mark(cell, column.no_label):
                continue
            try:
                listed = None if text in self.known else listed_tags(text)
            except ValueError:
                problem = f'{text[:60]!r} is not a list of tags, such as ["billing", "urgent"].'
                raise column.error(row, problem) from None
            if listed is None:
                texts[cell] = text
            else:
                tags_of[cell] = _tidied(listed)

        known = {*self.known, *(tag for tags in tags_of.values() for tag in tags)}
        for cell, text in texts.items():
            labels[cell] = ""
            tags = self._split(text, known)
            if tags:
                tags_of[cell] = tags
        for cell, tags in tags_of.items():
            column.require_short(max(tags, key=len, default=""), rows[cell])
            labels[cell] = _as_label(tags)
        tags_by_row = {rows[cell]: tags for cell, tags in tags_of.items()}
        return column.spread(labels), tags_by_row, [rows[cell] for cell in texts if cell in tags_of]

    def _refuse_other_separators(
        self, column: LabelColumn, tags_by_row: Mapping[Any, list[str]], typed_rows: Sequence[Any]
    ) -> None:
        """Stop at a new tag that seems to be several, joined by another sign than the separator."""
        if self.separator and not self.known:
            return
        listed = [tags_by_row[row] for row in tags_by_row.keys() - set(typed_rows)]
        certain = {*self.known, *(tag for tags in listed for tag in tags)}
        every_tag = certain.union(*tags_by_row.values())
        is_unproven = not certain and all(len(tags) < 2 for tags in tags_by_row.values())
        n_uses = Counter(word for tag in every_tag for word in set(tag.split()))
        for row in typed_rows:
            for tag in sorted(set(tags_by_row[row]) - certain):
                sign = _joining_sign(tag, every_tag, n_uses if is_unproven else None)
                if not sign:
                    continue
                problem = f"{tag!r} seems to be several tags, but tags are joined by {self._sign!r}."
                if self.known:
                    remedy = f"write the cell as {_as_label(tags_by_row[row])}"
                else:
                    remedy = f"give separator={literal(self._sign)}"
                message = f"{column.where}, row {row}: {problem} If it is one tag, {remedy}."
                if is_unproven:
                    raise MissingParameters(
                        f"{message} If not, give separator={literal(sign)}.", separator=sign
                    )
                raise InputError(message)

    def read_values(self, given: LabelArray) -> tuple[Array, Self]:
        values, count, what, headings = given.values, given.count, given.what, given.headings
        if len(values) != count:
            raise InputError(f"{what} has {len(values)} values. Give one for each of the {count} items.")
        matrix = as_matrix(values, headings)
        if matrix is None:
            is_one_column = getattr(values, "shape", None) == (count, 1)
            cells = [as_cell(value) for value in (values[:, 0] if is_one_column else values)]
            return self.read(given.as_column(cells))

        width = matrix.shape[1]
        names = tuple(_tidied(headings)) if len(headings) == width else ()
        names = names or self._flag_names(width)
        if len(names) != width:
            raise InputError(
                f"{what} has {width} columns, and there are {len(names)} tags. Give one for each."
            )
        lists = flags_as_lists(matrix, names, what, range(1, count + 1))
        return self.read(given.as_column(lists, flagged=names))

    def fits(self, cells: Cells) -> bool:
        """It does if some cells have several tags, and many tags recur."""
        column = LabelColumn(cells=cells.values, where="", rows=range(len(cells.values)))
        try:
            labels = cells.by_row(self.read_written(column))[cells.is_filled]
        except InputError:
            return False
        tag_lists = [self.names_in(label) for label in labels if label.startswith("[")]
        counts = Counter(tag for tags in tag_lists for tag in tags)
        return any(len(tags) > 1 for tags in tag_lists) and len(counts) <= 0.75 * counts.total()

    def type_of(self, values: Any, labels: Array) -> LabelType:
        if self.columns or not self.known:
            return "str"
        lists = [value for value in values if isinstance(value, Collection)]
        are_integers = all(isinstance(tag, int | np.integer) for tags in lists for tag in tags)
        return "int" if are_integers and all(re.fullmatch(r"-?\d+", tag) for tag in self.known) else "str"

    def names_in(self, label: str) -> list[str]:
        return list(json.loads(label)) if label else []

    def respelled(self, label: str, spelled: Mapping[str, str]) -> str:
        return label and _as_label(spelled[tag] for tag in self.names_in(label))

    def are_same(self, label: str, other: str) -> bool:
        if not (label.startswith("[") and other.startswith("[")):
            return label == other
        return set(map(folded, self.names_in(label))) == set(map(folded, self.names_in(other)))

    def combined(self, label: str, further: str) -> str | None:
        """Some tools write a row for each of an item's tags."""
        tags, further_tags = self.names_in(label), self.names_in(further)
        return _as_label([*tags, *further_tags]) if tags and len(further_tags) == 1 else None

    def classes(
        self, labels: Array, *, named: Mapping[str, str], guesses: Array | None, where: str
    ) -> Classes:
        found = {tag for label in set(labels.tolist()) for tag in self.names_in(label)}
        if not found and np.all(labels != ""):
            raise InputError(f'No item of {where} has a tag. If [] means no label, give no_label=["[]"].')
        if named:
            return Classes(tuple(named), {name: text for name, text in named.items() if text})
        spellings({where: found}, self.noun)  # it refuses two spellings of one tag
        in_columns = set(map(folded, self.columns))
        return Classes(
            (*self.columns, *in_order({tag for tag in found if folded(tag) not in in_columns})), {}
        )

    def encoded(self, labels: Array, classes: Classes) -> Array:
        distinct, places = np.unique(labels, return_inverse=True)
        tag_lists = [self.names_in(label) for label in distinct.tolist()]
        rows = np.repeat(np.arange(len(distinct)), [len(tags) for tags in tag_lists])
        every_tag = np.array([tag for tags in tag_lists for tag in tags], str)
        flags = np.zeros((len(distinct), len(classes.names)), bool)
        flags[rows, classes.number_labels(every_tag, self.noun)] = True
        return np.asarray(flags[places])

    def remark_on(self, labels: Array, item_names: Array, where: str) -> None:
        n_without_tags = int(np.sum(labels == _NO_TAGS))
        if np.all(labels != "") and 3 * n_without_tags > len(labels):
            notices.warning(
                "%s",
                f"In {where}, {n_without_tags:,} of {len(labels):,} items count as labelled with no tag. "
                'If they are not labelled yet, give no_label=["[]"].',
            )

    def how_repeated(self, codes: Array, labels: Array) -> str | None:
        values, counts = np.unique(codes, return_counts=True)
        if len(values) == 2 and len(codes) >= 2 * _FEW and counts.min() >= _FEW // 2:
            one_side, other_side = (set(labels[codes == value].tolist()) for value in values)
            for having, lacking in [(one_side, other_side), (other_side, one_side)]:
                shared = set.intersection(*(set(self.names_in(label)) for label in having))
                telling = shared.difference(*map(self.names_in, lacking))
                if telling:
                    return f"tells exactly which rows have the tag {min(telling)!r}"
        return super().how_repeated(codes, labels)


def _tidied(tags: Iterable[str]) -> list[str]:
    return [without_zero_fraction(tidy(tag)) for tag in tags if tag.strip()]


def _as_label(tags: Iterable[str]) -> str:
    return json.dumps(sorted(set(tags)), ensure_ascii=False)


def _joining_sign(tag: str, every_tag: Collection[str], n_uses: Mapping[str, int] | None) -> str | None:
    """Return the sign that seems to join other tags into this one.

    `n_uses` counts the tags that have each word. It is given if no item has two tags, which is suspect.
    """
    for sign in _COMMON_SEPARATORS + _RARE_SEPARATORS:
        are_tags = [part in every_tag for part in _tidied(tag.split(sign))]
        if len(are_tags) < 2:
            continue
        if all(are_tags) or (sign in _COMMON_SEPARATORS and any(are_tags)):
            return sign
        if n_uses is not None and sign in _COMMON_SEPARATORS + "#":
            return sign
    words = tag.split()
    if n_uses is not None and len(words) > 1 and all(n_uses[word] > 1 for word in words):
        return " "
    return None
