"""Register the models with transformers' Auto classes. Making any `RoveConfig` imports this."""

from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
)

from hf_rove.configuration import RoveConfig
from hf_rove.heads.sequence import RoveForSequenceClassification
from hf_rove.heads.tokens import RoveForTokenClassification
from hf_rove.modeling import RoveModel

AutoModel.register(RoveConfig, RoveModel)
AutoModelForSequenceClassification.register(RoveConfig, RoveForSequenceClassification)
AutoModelForTokenClassification.register(RoveConfig, RoveForTokenClassification)
