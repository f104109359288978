"""Suites beyond handwriting: other domains, an unlabelled pool, and a choice of what to label."""

from dataeff_core import Block, Suite

_CIFAR, _PNEUMONIA = "cifar10(batches=1)", 'medmnist(name="pneumonia")'
_SIZES = "per_class=[1,2,5,10,20,50]"
_SELECTORS = ("random", "typical", "coreset")


def _with_and_without_pool(
    datasets: tuple[str, ...], encoder: str, repeats: int, alone: str = _SIZES
) -> tuple[Block, ...]:
    pooled = f'learning-curve({_SIZES}, unlabelled="all")'
    return (
        Block(datasets=datasets, learners=encoder, protocols=f"learning-curve({alone})", repeats=repeats),
        Block(datasets=datasets, learners=f'{encoder}(head="graph")', protocols=pooled, repeats=repeats),
    )


def _choosing(datasets: tuple[str, ...], encoder: str) -> tuple[Block, ...]:
    """`margin` needs several rounds, which make a track of their own."""
    return tuple(
        Block(
            datasets=datasets,
            learners=f'{encoder}(head="graph")',
            protocols=protocol,
            selectors=selectors,
            repeats=5,
        )
        for protocol, selectors in (
            ("budget-curve(labels=[10,20,50,100])", _SELECTORS),
            ("budget-curve(labels=[20,50,100], rounds=5)", ("random", "typical", "margin")),
        )
    )


SUITES = {
    "domains": Suite(
        "Digits, clothes, photographs, satellite tiles and X-rays, from scratch and pre-trained.",
        (
            Block(
                datasets=("mnist", "fashion-mnist", _CIFAR, "eurosat", _PNEUMONIA),
                learners=(
                    "patches",
                    "contour",
                    "higsfa-shrunk",
                    "cnn2(min_steps=1500)",
                    "logistic",
                    "backbone",
                ),
                protocols=f"learning-curve({_SIZES})",
                repeats=5,
            ),
        ),
    ),
    "mnist-pool": Suite(
        "What MNIST's 60,000 images buy without their labels.",
        _with_and_without_pool(("mnist",), "outline", 20, "per_class=[1,2,5,10,20,50,100,200]"),
    ),
    "domains-pool": Suite(
        "What the unlabelled pool buys on each domain: the graph head beside the probe.",
        (
            *_with_and_without_pool(("mnist", "fashion-mnist"), "outline", 5),
            *_with_and_without_pool((_CIFAR, "eurosat", _PNEUMONIA), "backbone", 5),
        ),
    ),
    "choose-labels": Suite(
        "Which images to label: the selectors against a random choice.",
        (*_choosing(("mnist",), "outline"), *_choosing((_CIFAR, "eurosat"), "backbone")),
    ),
    "letter": Suite(
        "A table in place of images: 16 measurements of 26 capitals, without and with the pool.",
        (
            Block(
                datasets="letter",
                learners=("nearest-neighbour", "logistic", 'raw(head="kernel")'),
                protocols=f"learning-curve({_SIZES})",
                repeats=5,
            ),
            *_with_and_without_pool(("letter",), "raw", 5),
        ),
    ),
    "cifar-probe": Suite(
        "DINOv2 with a linear probe on CIFAR-10 at 16 per class, the setting of the MIEB benchmark.",
        (Block(datasets=_CIFAR, learners="backbone", protocols="learning-curve(per_class=16)", repeats=5),),
    ),
    "eurosat-finetune": Suite(
        "DINOv2 fine-tuned beside its frozen probe, on EuroSAT's tiles at about their own size.",
        (
            Block(
                datasets="eurosat",
                learners=("backbone(size=70)", "finetune(size=70)"),
                protocols="learning-curve(per_class=10)",
                repeats=3,
            ),
        ),
    ),
    "cifar-training": Suite(
        "A residual network on CIFAR-10, with augmentation and the contrastive hint.",
        (
            Block(
                datasets=_CIFAR,
                learners="resnet",
                regularizers=("crop-flip", "crop-flip+supcon"),
                protocols="learning-curve(per_class=[10,50])",
                repeats=6,
            ),
        ),
    ),
}
