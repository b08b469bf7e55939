"""The races of transformers' tools, of the noise's interfaces, and of aspects."""

from tempfile import TemporaryDirectory
from typing import Any

import datasets
import spacy
import transformers
from races import Races, Runner, drain, piped
from spacy.training import Example
from spacy.training.augment import create_lower_casing_augmenter

from hf_rove import (
    Noise,
    RoveConfig,
    RoveForAspectExtraction,
    RoveModel,
    RoveTrainer,
    pretrained_path,
)
from hf_rove.evaluation import evaluate_models
from spacy_rove.augmenter import create_noise_augmenter
from spacy_rove.data import read

CLASSIFIER = transformers.AutoModelForSequenceClassification


class MoreRaces(Races):
    """A head's speed does not depend on its weights, so these heads are not trained."""

    def pipeline(self, task: str, **settings: Any) -> dict[str, Runner]:
        def runner(name: str) -> Runner:
            labels = {"id2label": {0: "O", 1: "B-X", 2: "I-X"}}
            run = transformers.pipeline(task, name, model_kwargs=labels, **settings)
            if task == "token-classification":  # as when trained, most words are in no entity
                run.model.classifier.bias.data[0] = 2
            return Runner(lambda texts: run(texts, batch_size=32), truncates=name == self.minilm)

        return self.both(runner)

    def text_classification(self) -> dict[str, Runner]:
        return self.pipeline("text-classification")

    def token_classification(self) -> dict[str, Runner]:
        return self.pipeline("token-classification", aggregation_strategy="simple")

    def feature_extraction(self) -> dict[str, Runner]:
        return self.pipeline("feature-extraction")

    def trainer(self) -> dict[str, Runner]:
        rows = read(self.classes, split="train").shuffle(seed=0).to_list()[:640]

        def runner(name: str, trainer: Any = transformers.Trainer) -> Runner:
            model = CLASSIFIER.from_pretrained(name)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)

            def run(examples: list[Any]) -> None:
                encoded = [tokenizer(own.text) | {"label": len(own.text) % 2} for own in examples]
                with TemporaryDirectory() as scratch:
                    arguments = transformers.TrainingArguments(
                        scratch, per_device_train_batch_size=64, num_train_epochs=1,
                        save_strategy="no", disable_tqdm=True, dataloader_pin_memory=False,
                    )  # fmt: skip
                    own = trainer(
                        model, arguments, train_dataset=encoded, processing_class=tokenizer
                    )
                    own.remove_callback(transformers.PrinterCallback)
                    own.train()

            blank = spacy.blank(self.lang)
            return Runner(run, lambda _: [blank(row["text"]) for row in rows], trains=True)

        ours = runner(pretrained_path(self.checkpoint), RoveTrainer)
        return self.both(runner) | {"RoVe, RoveTrainer with noise": ours}

    def map(self) -> dict[str, Runner]:
        from textnoisr.noise import CharNoiseAugmenter
        from textnoisr.noise_dataset import add_noise

        datasets.disable_progress_bars()

        def runner(run: Any) -> Runner:
            return Runner(
                lambda texts: run(datasets.Dataset.from_dict({"text": texts})), in_bulk=True
            )

        return {
            "textnoisr": runner(lambda rows: add_noise(rows, CharNoiseAugmenter(0.1), "text")),
            "RoVe": runner(lambda rows: rows.map(Noise(0.1).mapper("text"), batched=True)),
        }

    def augmenter(self) -> dict[str, Runner]:
        nlp = spacy.blank(self.lang)

        def examples(texts: list[str]) -> list[Example]:
            return [Example(doc.copy(), doc) for doc in nlp.pipe(texts)]

        def runner(augment: Any) -> Runner:
            return Runner(
                lambda rows: drain(x for row in rows for x in augment(nlp, row)), examples
            )

        ours = create_noise_augmenter(share=1.0, kinds="broad")
        return {
            "spacy.lower_case.v1": runner(create_lower_casing_augmenter(1.0)),
            "rove.noise.v1": runner(ours),
            "rove.noise.v1, batched": Runner(lambda rows: ours.batch(nlp, rows), examples),
        }

    def evaluate(self) -> dict[str, Runner]:
        """`rove evaluate` at two levels, beside the same model's own two passes."""
        model = RoveModel.from_pretrained(self.checkpoint)

        def sweep(texts: list[str]) -> None:
            n = len(texts) // 2
            rows = {"text1": texts[:n], "text2": texts[-n:], "label": [i / n for i in range(n)]}
            evaluate_models({"RoVe": model}, rows, levels=[0.1], repeats=1, breakdown=False)

        def passes(texts: list[str]) -> None:
            drain(map(model.encode, (texts, Noise(0.1).batch(texts))))

        return {
            "the model alone": Runner(passes, in_bulk=True),
            "RoVe": Runner(sweep, in_bulk=True),
        }

    def aspects(self) -> dict[str, Runner]:
        config = RoveConfig.from_pretrained(self.checkpoint, num_labels=3)
        config.aspect_method, nlp = "contrastive", spacy.blank(self.lang)
        model = RoveForAspectExtraction.from_pretrained(self.checkpoint, config=config)
        nlp.add_pipe("rove_aspects").rove = model
        return {"spaCy's textcat": self.trained("textcat"), "RoVe": piped(nlp)}
