"""The page's menus of data and labels, and the cards that each choice shows."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import Any

from dataeff_core.analysis import Track
from dataeff_core.store import spec_of
from dataeff_reports.boards.budgets import Budget, Option
from dataeff_reports.render.anchors import track_anchor
from dataeff_reports.render.page_section import Sections
from dataeff_reports.render.scale import PERCENT
from dataeff_reports.render.titles import Titles

APPROACHES = {
    "no pre-training": "It learns from the labels alone.",
    "pre-training": "It builds on a model trained on other data.",
    "the pool": "It also sees items that have no label.",
    "choosing labels": "A selector picks which items to label.",
}
OTHER_KIND = "other data"
_OPTIONS_ON_A_CARD = 3


def menu_of(tracks: Sequence[Track], budgets: Sequence[Budget], sections: Sections) -> dict[str, list[Any]]:
    """Return the choices of data under each kind."""
    kinds = sections.kinds
    titles = {t.dataset: sections.titles.of_spec("dataset", spec_of(t.sample, "dataset")) for t in tracks}
    menu = {}
    for kind in sorted(set(kinds.values()), key=lambda kind: (kind == OTHER_KIND, kind)):
        datasets = sorted(
            (name for name in titles if kinds[name] == kind), key=lambda name: titles[name].lower()
        )
        choices = []
        if len(datasets) > 1:
            by_class = [b for b in budgets if b.dataset in datasets and b.per_class is not None]
            by_class.sort(key=lambda budget: budget.per_class or 0)
            choices.append((f"all {kind}", f"All {kind}", _sizes_menu(by_class, is_kind=True)))
        for name in datasets:
            its_budgets = sorted((b for b in budgets if b.dataset == name), key=lambda budget: budget.labels)
            choices.append((name, titles[name], _sizes_menu(its_budgets, is_kind=False)))
        menu[kind] = choices
    return menu


def _sizes_menu(budgets: Sequence[Budget], *, is_kind: bool) -> dict[str, Any]:
    """Return the sizes that exist for one choice of data. It opens on the one with the most cards."""
    texts = {}
    n_cards = Counter[str]()
    for budget in budgets:
        texts[_size_key(budget)] = _size_text(budget, is_kind=is_kind)
        n_cards[_size_key(budget)] += sum(map(bool, budget.options.values()))
    usual = max(reversed(n_cards), key=n_cards.__getitem__, default="")
    return {"sizes": list(texts.items()), "usual": usual, "isKind": is_kind}


def _size_key(budget: Budget) -> str:
    return f"{budget.labels}-in-all" if budget.per_class is None else str(budget.per_class)


def _size_text(budget: Budget, *, is_kind: bool) -> str:
    if not budget.labels:
        return "none"
    texts = [] if budget.per_class is None else [f"{budget.per_class} per class"]
    if not is_kind:
        texts.append(f"{budget.labels:,} in all")
    return ", ".join(texts)


def cards_of(budget: Budget, sections: Sections, anchors: Container[str]) -> dict[str, Any]:
    """Return the cards of one dataset and size. Options link to the boards that have `anchors`."""
    titles = sections.titles
    trial = next(option.trial for options in budget.options.values() for option in options)
    dataset = spec_of(trial, "dataset")
    metric = budget.metric.replace("_", " ")
    return {
        "of": sections.choices(budget.dataset),
        "size": _size_key(budget),
        "title": titles.of_spec("dataset", dataset),
        "summary": titles.summary("dataset", dataset.name),
        "caption": f"{budget.labels:,} labels; {metric} on {budget.n_test:,} test items",
        "options": {
            approach: [_option(option, titles, anchors) for option in options[:_OPTIONS_ON_A_CARD]]
            for approach, options in budget.options.items()
        },
    }


def _option(option: Option, titles: Titles, anchors: Container[str]) -> dict[str, Any]:
    trial = option.trial
    remarks = []
    if isinstance(trial["pretrained"], str):
        models = [name.rpartition("/")[2] for name in trial["pretrained"].split(", ")]
        remarks.append(f"pre-trained: {', '.join(models)}")
    elif trial["pretrained"]:
        remarks.append("pre-trained")
    if trial.get("uses_class_names"):
        remarks.append("knows the classes' names")
    if trial.get("transductive"):
        remarks.append("sees the test items")
    if option.at_random:
        remarks.append(f"{PERCENT.number(option.at_random.mean)} with random labels")
    mean, _, interval = PERCENT.interval(option.score).partition(" ")
    anchor = track_anchor(option.track)
    return {
        "title": titles.of_method(trial),
        "anchor": anchor if anchor in anchors else None,
        "mean": mean,
        "interval": interval,
        "remark": "; ".join(remarks),
    }
