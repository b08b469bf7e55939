"""How any model holds up under noise. `spacy_rove.evaluation` adds spaCy pipelines."""

from hf_rove.evaluation.results import Results
from hf_rove.evaluation.sweep import evaluate_models
from hf_rove.evaluation.tasks import TASKS, Predictor

__all__ = ["TASKS", "Predictor", "Results", "evaluate_models"]
