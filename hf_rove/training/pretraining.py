"""The pretraining loop, on `accelerate`."""

import json
import time
from collections import Counter
from pathlib import Path

import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file
from torch import nn
from tqdm.auto import tqdm

from hf_rove.files import atomic_file, atomic_folder
from hf_rove.hardware import has_bfloat16
from hf_rove.modeling import RoveModel
from hf_rove.training.batches import Feed
from hf_rove.training.distillation import Distillation
from hf_rove.training.negative_sampling import NegativeSampling
from hf_rove.training.optimizer import TableAdamW, clip_gradients, dense_weights
from hf_rove.training.preparation import Hosts, Shards, model_config, prepare
from hf_rove.training.recipe import Recipe
from hf_rove.words.edits import discounted


def pretrain(
    recipe: Recipe,
    output: str | Path,
    *,
    hosts: Hosts = lambda language: None,
    save_seconds: float = 120,
    int8: bool = True,
) -> RoveModel:
    """Train, or go on training, in `output`, and leave the checkpoint in `output/model`.

    `hosts` gives a second way of splitting a language's words, such as spaCy's tokenizer.
    """
    work = Path(output)
    model_config(recipe)
    accelerator = Accelerator(cpu=not torch.accelerator.is_available())
    with accelerator.main_process_first():
        _claim(work, recipe)
    torch.manual_seed(recipe.seed)
    model, shards = prepare(recipe, work, hosts, accelerator)
    train(model, recipe, shards, hosts, accelerator, work / "state.safetensors", save_seconds)
    if accelerator.is_main_process:
        model.config.dropout = model.config.lexicon_dropout = 0.1  # for fine-tuning
        if model.config.has_candidates and recipe.noise_level:
            costs = model.words.lexicon.costs
            costs.copy_(torch.from_numpy(discounted(costs.cpu().numpy(), recipe.edit_discount)))
        with atomic_folder(work / "model") as draft:
            model.save_pretrained(draft, int8=int8)
    accelerator.wait_for_everyone()
    return RoveModel.from_pretrained(work / "model")


def _claim(work: Path, recipe: Recipe) -> None:
    path = work / "recipe.json"
    if path.exists() and json.loads(path.read_bytes()) == json.loads(recipe.to_json()):
        return
    if work.exists() and any(work.iterdir()):
        raise ValueError(
            f"{work} holds {'a run with other settings' if path.exists() else 'other files'}; "
            "repeat the same settings to resume, or name a new folder"
        )
    with atomic_file(path) as draft:
        draft.write_text(recipe.to_json(), "utf-8")


def train(
    model: RoveModel,
    recipe: Recipe,
    shards: Shards,
    hosts: Hosts,
    accelerator: Accelerator,
    state: Path,
    save_seconds: float,
) -> None:
    if (least := min(source.passages for source in recipe.sources)) < accelerator.num_processes:
        raise ValueError(f"{least} passages a step are too few to share; raise `passages`")
    torch.manual_seed(recipe.seed)
    objective: nn.Module = NegativeSampling(model)
    if recipe.distils:
        samples = {name: load_file(str(own[0][1])) for name, own in shards.items()}
        objective = Distillation(model, recipe, samples)
    objective.to(accelerator.device).train()
    optimizers = _optimizers(objective, recipe)
    first = _restore(state, objective, optimizers) if state.exists() else 0
    shared = accelerator.prepare_model(objective)
    feeds = [Feed(recipe, s, shards[s.name], hosts(s.language)) for s in recipe.sources]
    bfloat16 = recipe.bfloat16 and has_bfloat16(accelerator.device)

    saved, means = time.monotonic(), Counter[str]()
    steps = tqdm(
        range(first, recipe.steps), "Training", recipe.steps, initial=first, mininterval=2,
        disable=not accelerator.is_main_process,
    )  # fmt: skip
    for step in steps:
        rank, n_processes = accelerator.process_index, accelerator.num_processes
        torch.default_generator.manual_seed((recipe.seed << 40) + step * n_processes + rank)
        with torch.autocast(accelerator.device.type, torch.bfloat16, bfloat16):
            losses = shared([feed.batch(step, rank, n_processes) for feed in feeds])
        accelerator.backward(sum(losses.values()))
        clip_gradients(objective, 1.0)
        # Warm up for 2% of the steps, hold, then fall to nothing over the last 60%.
        scale = min(1, (step + 1) / (0.02 * recipe.steps), (1 - step / recipe.steps) / 0.6)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = scale * group.setdefault("peak_lr", group["lr"])
            optimizer.step()
            optimizer.zero_grad()
        for name, loss in losses.items():
            means[name] += (loss.item() - means[name]) / min(100, step - first + 1)
        steps.set_postfix(means, refresh=False)
        if accelerator.is_main_process and (
            time.monotonic() - saved > save_seconds or step + 1 == recipe.steps
        ):
            _save(state, step + 1, objective, optimizers)
            saved = time.monotonic()
    model.eval()


def _optimizers(objective: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    rate, table_rate = recipe.learning_rate, recipe.table_learning_rate
    # Negative sampling keeps to the thesis's Adam.
    matrices = dense_weights(objective) if recipe.distils else []
    rest = TableAdamW(objective, rate, table_rate, not matrices, betas=(0.9, 0.98), weight_decay=0)
    if not matrices:
        return [rest]
    return [rest, torch.optim.Muon(matrices, rate, 0.03, adjust_lr_fn="match_rms_adamw")]


def _save(
    path: Path, step: int, objective: nn.Module, optimizers: list[torch.optim.Optimizer]
) -> None:
    tensors = {f"weights/{name}": tensor for name, tensor in objective.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for weight, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{weight}/{name}": tensor for name, tensor in state.items()}
    tensors = {name: t.clone(memory_format=torch.contiguous_format) for name, t in tensors.items()}
    with atomic_file(path) as draft:
        save_file(tensors | {"step": torch.tensor(step)}, draft)


def _restore(path: Path, objective: nn.Module, optimizers: list[torch.optim.Optimizer]) -> int:
    tensors = load_file(path)
    objective.load_state_dict({name: tensors[f"weights/{name}"] for name in objective.state_dict()})
    for number, optimizer in enumerate(optimizers):
        saved = optimizer.state_dict()
        for key in (key for key in tensors if key.startswith(f"{number}/")):
            _, weight, name = key.split("/")
            saved["state"].setdefault(int(weight), {})[name] = tensors[key].clone()
        optimizer.load_state_dict(saved)
    return int(tensors["step"])
