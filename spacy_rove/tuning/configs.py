"""Read and change the dotted keys of a spaCy config."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from confection import ConfigValidationError
from spacy.util import dot_to_object, load_config, load_model_from_config
from thinc.api import Config

UNSET = "(default)"  # the value of a RoVe setting that the config does not give
_STEP_COUNTS = {"max_steps", "patience", "eval_frequency", "warmup_steps", "total_steps"}


def filled(config: Config | str | Path, overrides: Mapping[str, Any]) -> Config:
    """With spaCy's defaults written out, so that any key can be tuned. Variables stay variables."""
    try:
        whole = _fill(config if isinstance(config, Config) else load_config(config))
        return _fill(with_values(whole, overrides)) if overrides else whole
    except ConfigValidationError as error:
        raise ValueError(f"cannot use this config: {error}") from error


def _fill(config: Config) -> Config:
    whole = load_model_from_config(config, auto_fill=True, validate=False).config
    for name, block in config["components"].items():
        if "source" in block:  # filled in, it would start from random weights
            whole["components"][name] = block
    return whole


def stamps(text: str) -> list[int]:
    """When the local checkpoints and pipelines that a config starts from were last written."""
    names = re.findall(r'^(?:checkpoint|source|vectors) = (".+")$', text, re.MULTILINE)
    folders = [Path(json.loads(name)) for name in names]
    return [path.stat().st_mtime_ns for folder in folders for path in sorted(folder.glob("*"))]


def value_of(config: Config, key: str) -> Any:
    block, name = _place(config.interpolate(), key)
    return block.get(name, UNSET)


def with_values(config: Config, values: Mapping[str, Any]) -> Config:
    config = config.copy()
    for key, value in values.items():
        block, name = _place(config, key)
        block[name] = value
    return config


def shortened(config: Config, share: float) -> Config:
    """For `share` of the data, with `share ** (2 / 3)` of the steps.

    At the same number of epochs, a small sample gets so few steps that the quickest learner wins.
    """

    def scale(block: dict[str, Any]) -> None:
        for name, value in block.items():
            if isinstance(value, dict):
                scale(value)
            elif name in _STEP_COUNTS and isinstance(value, int):
                block[name] = math.ceil(value * share ** (2 / 3))

    config = config.interpolate()
    scale(config["training"])
    return config


def with_data(config: Config, train: str, dev: str) -> Config:
    paths = {}
    for role, path in {"train_corpus": train, "dev_corpus": dev}.items():
        name = config["training"][role]
        if "path" not in dot_to_object(config, name):
            raise ValueError(f"[{name}] has no path; tuning needs a reader of .spacy files")
        paths[f"{name}.path"] = path
    return with_values(config, paths)


def _place(config: Config, key: str) -> tuple[dict[str, Any], str]:
    """The block that holds `key`. Only a RoVe architecture's `settings` take new keys."""
    *sections, name = key.split(".")
    block: Any = config
    for section in sections:
        if not isinstance(block, dict) or section not in block:
            name = section
            break
        if section == "settings" and block[section] is None:
            block[section] = {}
        block = block[section]
    else:
        if sections and isinstance(block, dict) and (name in block or sections[-1] == "settings"):
            return block, name
    there = (
        f"beside {name!r} it has {', '.join(block)}"
        if isinstance(block, dict)
        else f"what should hold it is {json.dumps(block)}"
    )
    raise ValueError(f"the config has no key {key}; {there}")
