"""SetFit (Tunstall et al., 2022) as a dataeff learner, on the setfit library."""

import tempfile
from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, gt

from dataeff_core import Array, Block, Learner, Likeliest, Published, Suite, Task, hookimpl
from dataeff_pretrained import Sentences


@attrs.frozen
class Tuned(Likeliest):
    """A trained model of the library."""

    model: Any
    n_classes: int

    def features(self, texts: Array) -> Array:
        return np.asarray(self.model.encode(list(texts), show_progress_bar=False))

    def probabilities(self, texts: Array) -> Array:
        head = self.model.model_head
        probabilities = np.zeros((len(texts), self.n_classes))
        probabilities[:, head.classes_] = head.predict_proba(self.features(texts))
        return probabilities


@attrs.frozen
class SetFit:
    """A sentence `model`, fine-tuned on pairs of the labelled texts, under a logistic regression.

    Each text gives `pairs` pairs of the same class, and as many of different classes. `bfloat16` runs the
    model in mixed precision, which is faster on hardware that has it.
    """

    inputs: ClassVar[tuple[str, ...]] = ("texts",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"pairs": 1}

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    pairs: int = attrs.field(default=20, validator=ge(1))
    epochs: int = attrs.field(default=1, validator=ge(1))
    batch_size: int = attrs.field(default=16, validator=ge(1))
    learning_rate: float = attrs.field(default=2e-5, validator=gt(0))
    bfloat16: bool = False

    @property
    def pretrained(self) -> str:
        return Sentences(self.model).pretrained

    def weights_digest(self, download: bool) -> str:
        return Sentences(self.model).weights_digest(download)

    def fit(self, task: Task) -> Tuned:
        from datasets import Dataset
        from setfit import SetFitModel, Trainer, TrainingArguments
        from sklearn.linear_model import LogisticRegression
        from transformers import ProgressCallback

        # SetFitModel.from_pretrained would unpickle a head from the model's folder.
        model = SetFitModel(model_body=self._body(task.device), model_head=LogisticRegression())
        labelled = Dataset.from_dict({"text": list(task.train.items), "label": task.train.labels.tolist()})
        with tempfile.TemporaryDirectory() as scratch:
            arguments = TrainingArguments(
                output_dir=scratch,
                num_iterations=self.pairs,
                num_epochs=self.epochs,
                batch_size=self.batch_size,
                body_learning_rate=self.learning_rate,
                seed=task.seed,
                save_strategy="no",
                logging_strategy="no",
                report_to="none",
                show_progress_bar=False,
            )
            trainer = Trainer(model=model, args=arguments, train_dataset=labelled)
            trainer.remove_callback(ProgressCallback)  # dataeff shows the run's progress
            trainer.train()
        return Tuned(model, task.n_classes)

    def _body(self, device: str) -> Any:
        import torch
        from sentence_transformers import SentenceTransformer

        folder = Sentences(self.model).folder()
        options = {"use_safetensors": True, "use_kernels": False, "attn_implementation": None}
        body = SentenceTransformer(str(folder), device=device, model_kwargs=options)
        if self.bfloat16:
            body[0].forward = torch.autocast(body.device.type, torch.bfloat16)(body[0].forward)
        return body


_PUBLISHED = Published(
    source="Tunstall et al. (2022), results in the setfit repository",
    dataset="ag-news",
    learner="setfit",
    protocol="learning-curve",
    point={"per_class": 8},
    metric="accuracy",
    mean=0.831,
    spread=0.023,
    spread_kind="standard deviation",
    repeats=10,
    note="Its draws come from the publisher's training file, and it is tested on the whole test file.",
)


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"setfit": SetFit}


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    block = Block(datasets="ag-news", learners="setfit", protocols="learning-curve(per_class=8)", repeats=10)
    return {"setfit": Suite("SetFit's published cell on AG News.", [block], [_PUBLISHED])}
