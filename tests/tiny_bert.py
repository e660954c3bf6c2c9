"""A random BERT that is small enough to train in a test, and files of examples in its words."""

import random
import string

import pandas as pd
import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

PEOPLE = ["ada", "bob", "cleo", "dan", "eve", "finn", "gus", "hana"]
VERBS = ["founded", "married", "painted", "owns", "wrote", "left", "joined", "built", "sold", "taught", "met", "hired"]
GOODS = ["kettle", "novel", "camera", "sofa", "tent"]
PRAISE = {"good": ["great", "lovely", "superb"], "bad": ["awful", "broken", "useless"]}
FILLER = ["today", "again", "indeed", "once", "here", "there"]


def tokenizer():
    words = [*PEOPLE, *VERBS, *GOODS, *PRAISE["good"], *PRAISE["bad"], *FILLER, *string.ascii_lowercase, *"@#:.,"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *(f"##{c}" for c in string.ascii_lowercase)]
    return BertTokenizer({piece: number for number, piece in enumerate(pieces)})


def save(folder):
    words = tokenizer()
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    BertForMaskedLM(BertConfig(vocab_size=len(words), initializer_range=0.1, **sizes)).save_pretrained(folder)
    words.save_pretrained(folder)
    return str(folder)


def relations(verbs=VERBS, each=8, seed=0):
    """The tail is the verb, so that even a random encoder can tell the relations apart."""
    draw = random.Random(seed)
    rows = [
        {"text": f"{head} {verb} {' '.join(draw.sample(FILLER, 3))}", "head": head, "tail": verb, "label": verb}
        for verb in verbs
        for head in draw.choices(PEOPLE, k=each)
    ]
    return pd.DataFrame(rows)


def reviews(goods=GOODS, each=12, seed=0):
    draw = random.Random(seed)
    rows = [
        {"text": " ".join([item, *draw.choices(words, k=3), *draw.sample(FILLER, 2)]), "label": label, "task": item}
        for item in goods
        for label, words in PRAISE.items()
        for _ in range(each)
    ]
    return pd.DataFrame(rows)
