"""Runs the named programs, or all, and prints their figures as JSON."""

import json
import sys

import torch

from rungs.programs import inference, products, training
from rungs.programs.measuring import Figures

PROGRAMS = {
    "inference": inference.infer,
    "decoding": inference.decode,
    "attention": products.attend,
    "product": products.multiply,
    "training": training.train,
}

works: dict[str, Figures] = {}
for name in sys.argv[1:] or PROGRAMS:
    torch.manual_seed(1)
    works |= PROGRAMS[name]()
    torch.cuda.empty_cache()
about = {"gpu": torch.cuda.get_device_name(), "torch_version": torch.__version__}
print(json.dumps(about | {"works": works}))
