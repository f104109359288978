"""The sets of MedMNIST v2, as the `medmnist` package (3.0.2) lists them."""

import attrs


@attrs.frozen
class Listing:
    """`sizes` are those of the training, validation and test splits.

    The publisher lists no counts by class. They and the fingerprint are given where they were measured.
    """

    md5: str
    channels: int
    sizes: tuple[int, int, int]
    classes: tuple[str, ...]
    train_counts: tuple[int, ...] | None = None
    fingerprint: str | None = None


_ORGANS = (
    "bladder",
    "femur-left",
    "femur-right",
    "heart",
    "kidney-left",
    "kidney-right",
    "liver",
    "lung-left",
    "lung-right",
    "pancreas",
    "spleen",
)

LISTINGS = {
    "blood": Listing(
        "7053d0359d879ad8a5505303e11de1dc",
        3,
        (11959, 1712, 3421),
        (
            "basophil",
            "eosinophil",
            "erythroblast",
            "immature granulocytes(myelocytes, metamyelocytes and promyelocytes)",
            "lymphocyte",
            "monocyte",
            "neutrophil",
            "platelet",
        ),
    ),
    "breast": Listing(
        "750601b1f35ba3300ea97c75c52ff8f6",
        1,
        (546, 78, 156),
        ("malignant", "normal, benign"),
        train_counts=(147, 399),
        fingerprint="2cf851af62549f50",
    ),
    "derma": Listing(
        "0744692d530f8e62ec473284d019b0c7",
        3,
        (7007, 1003, 2005),
        (
            "actinic keratoses and intraepithelial carcinoma",
            "basal cell carcinoma",
            "benign keratosis-like lesions",
            "dermatofibroma",
            "melanoma",
            "melanocytic nevi",
            "vascular lesions",
        ),
    ),
    "oct": Listing(
        "c68d92d5b585d8d81f7112f81e2d0842",
        1,
        (97477, 10832, 1000),
        ("choroidal neovascularization", "diabetic macular edema", "drusen", "normal"),
    ),
    "organa": Listing("68e3f8846a6bd62f0c9bf841c0d9eacc", 1, (34561, 6491, 17778), _ORGANS),
    "organc": Listing("b9ceb9546e10131b32923c5bbeaea2b1", 1, (12975, 2392, 8216), _ORGANS),
    "organs": Listing("9ab87b696fb54e2a387ebe992d6ed5f1", 1, (13932, 2452, 8827), _ORGANS),
    "path": Listing(
        "a8b06965200029087d5bd730944a56c1",
        3,
        (89996, 10004, 7180),
        (
            "adipose",
            "background",
            "debris",
            "lymphocytes",
            "mucus",
            "smooth muscle",
            "normal colon mucosa",
            "cancer-associated stroma",
            "colorectal adenocarcinoma epithelium",
        ),
    ),
    "pneumonia": Listing(
        "28209eda62fecd6e6a2d98b1501bb15f",
        1,
        (4708, 524, 624),
        ("normal", "pneumonia"),
        train_counts=(1214, 3494),
        fingerprint="2192639bb084977f",
    ),
    "retina": Listing("bd4c0672f1bba3e3a89f0e4e876791e4", 3, (1080, 120, 400), ("0", "1", "2", "3", "4")),
    "tissue": Listing(
        "ebe78ee8b05294063de985d821c1c34b",
        1,
        (165466, 23640, 47280),
        (
            "Collecting Duct, Connecting Tubule",
            "Distal Convoluted Tubule",
            "Glomerular endothelial cells",
            "Interstitial endothelial cells",
            "Leukocytes",
            "Podocytes",
            "Proximal Tubule Segments",
            "Thick Ascending Limb",
        ),
    ),
}

UNSUITABLE = {"chest": "gives an image several labels"} | dict.fromkeys(
    ("adrenal3d", "fracture3d", "nodule3d", "organ3d", "synapse3d", "vessel3d"), "holds 3-D volumes"
)

_CAPTIONS = {
    "blood": "a microscope image of a blood smear, showing a cell of the type {}.",
    "breast": "a breast ultrasound image that is {}.",
    "derma": "a dermatoscopic image of {}.",
    "oct": "an optical coherence tomography scan of a retina: {}.",
    "organa": "an axial CT slice of the {}.",
    "organc": "a coronal CT slice of the {}.",
    "organs": "a sagittal CT slice of the {}.",
    "path": "a histology image of colon tissue, showing {}.",
    "pneumonia": "a chest X-ray showing {}.",
    "retina": "a fundus photo showing {} diabetic retinopathy.",
    "tissue": "a microscope image of kidney cells: {}.",
}
_IN_WORDS = {
    "pneumonia": ("normal, healthy lungs", "pneumonia"),
    "retina": ("no", "mild", "moderate", "severe", "proliferative"),
}


def descriptions(name: str) -> dict[str, str]:
    """Return a caption for each class of a set."""
    classes = LISTINGS[name].classes
    words = _IN_WORDS.get(name, classes)
    return {each: _CAPTIONS[name].format(word) for each, word in zip(classes, words, strict=True)}
