"""Makes the weights of the built-in embedder and of the dialogue acts.

python -m training.recall DATA_FOLDER [--rotation] [--without-tuning]

A new rotation changes the vectors, so every store would be embedded again. It is kept by default.
The ranker and relevance are fitted on the tuning set, by weights that were made without it.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from afterlog.projections.embedding import built_in
from afterlog.projections.embedding.built_in import SCOPES, BuiltInEmbedder, pooled
from afterlog.projections.embedding.encoder import Encoder, encoder_files, shared_encoder
from afterlog.projections.embedding.hub import ENGLISH_MODEL, READER_MODEL
from afterlog.projections.embedding.loading import load_embedder
from afterlog.projections.embedding.local_models import OnnxEmbedder
from afterlog.projections.reader import dialogue_acts
from afterlog.projections.text.terms import topic_words
from benchmarks import made_histories as made
from benchmarks.datasets import Json, longmemeval
from training.public import labelled_turns
from training.recall.examples import messages, personal_turns, remarks, service_turns

_KNOWLEDGE = re.compile(
    "translate|definition|fun_fact|distance|timezone|nutrition|calculator|food_last|cook_time"
    "|ingredient|calories|plug_type|exchange_rate|holiday|conversion|weather|vaccines|spelling"
    "|joke|recipe|tire_change|jump_start|oil_change_how|visa"
)
"""CLINC150's intents that ask for general knowledge."""
_STEPS, _RATE = 250, 0.1


class Texts:
    """All that the weights are fitted on."""

    def __init__(self, folder: Path) -> None:
        chance = random.Random(0)
        said, replied, self.questions = set(), set(), []
        for history in (each for each in longmemeval(folder) if not each.held_out):
            self.questions.append(history.questions[0].text)
            for message in history.messages:
                sentences = re.split(r"(?<=[.!?])\s+|\n", message["content"][:1500])
                short = (each for each in sentences if 25 < len(each) < 130 and each.isascii())
                (said if message["role"] == "user" else replied).update(short)
        self.said = chance.sample(sorted(said), 3500)
        self.replied = chance.sample(sorted(replied), 1500)
        public = labelled_turns(folder, held_out=False)
        clinc = [turn for turn in public if turn["source"] == "clinc150"]
        asked = [turn["text"] for turn in clinc if _KNOWLEDGE.search(turn["intents"][0])]
        self.knowledge = chance.sample(asked, 300)
        self.more_knowledge = chance.sample(asked, 500)
        banking = [turn["text"] for turn in public if turn["source"] == "banking77"]
        self.banking = chance.sample([text for text in banking if " my " in text], 300)
        self.messages = messages()
        self.asides, self.matters = remarks("asides"), remarks("matters")
        self.service = [each for some in service_turns().values() for each in some]
        self.personal = [each.text for some in personal_turns().values() for each in some]
        self.requests = [
            each.text
            for each in self.service
            if each.role == "user" and each.intent and len(topic_words(each.text)) >= 3
        ]
        self.filler: list[str] = []

    def add(self, written: Json) -> None:
        """One language's part of a labelled set."""
        self.asides += made.remarks_of(written)
        self.filler += [text for _, text in made.filler_of(written)]
        self.messages["general"] += written["unrelated"]
        self.messages["follow-up"] += written["follow_ups"]
        self.messages["reference"] += written["references"]
        self.messages["own"] += written["standalone"]


def rotation(texts: Texts, english: OnnxEmbedder, encoder: Encoder) -> dict[str, np.ndarray]:
    """Orthogonal Procrustes, on English. It carries over, as the encoder aligns languages.

    The centre is halfway between English prose and other languages' chat, which is more crowded.
    """
    chat = {True: [], False: []}
    for each in texts.service:
        chat[each.language == "en"].append(each.text)
    pairs = [
        (pooled(encoder, t, 1), english.embed_query(t))
        for t in texts.said + texts.replied + chat[True]
    ]
    ours, theirs = map(np.array, zip(*((a[0], b) for a, b in pairs if b is not None), strict=True))
    others = np.concatenate([pooled(encoder, text, 1) for text in chat[False]])
    left, _, right = np.linalg.svd((ours - ours.mean(axis=0)).T @ (theirs - theirs.mean(axis=0)))
    return {"centre": (ours.mean(axis=0) + others.mean(axis=0)) / 2, "rotation": (left @ right).T}


def classifier(classes: Sequence[Sequence[np.ndarray]], ridge: float) -> np.ndarray:
    """Softmax regression by Adam, with a row for each class. Each example ends with a 1.

    A class counts by the root of its size, since the sizes say little of what is usual.
    """
    table = np.concatenate(classes, dtype=np.float32)
    labels = np.repeat(np.arange(len(classes)), list(map(len, classes)))
    shares = np.bincount(labels)[labels] ** -0.5
    shares, wanted = (shares / shares.sum())[:, None], np.eye(len(classes))[labels]
    centre = np.append(table.mean(axis=0)[:-1], 0).astype(np.float32)
    table -= centre
    weights = np.zeros((len(classes), table.shape[1]), np.float32)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, _STEPS + 1):
        odds = np.exp(table @ weights.T)
        errors = (odds / odds.sum(axis=1, keepdims=True) - wanted) * shares
        gradient = errors.T.astype(np.float32) @ table + ridge * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        size = np.sqrt(square / (1 - 0.99**step)) + 1e-8
        weights -= _RATE * (1 - step / _STEPS) * mean / (1 - 0.9**step) / size
    weights[:, -1] -= weights @ centre
    return weights


def heads(texts: Texts, embedder: BuiltInEmbedder) -> dict[str, np.ndarray]:
    def vectors(some: Iterable[str]) -> list[np.ndarray]:
        """English is taught through both models, and so teaches the other languages too."""
        found = []
        for text in some:
            found += [*embedder.passages(text, 1)]
            if embedder.is_english(text) and (own := embedder.embed_query(text)) is not None:
                found.append(own)
        return [np.append(vector, 1) for vector in found]

    def in_english(some: Iterable[str]) -> list[np.ndarray]:
        embedded = (
            (text, embedder.embed_query(text)) for text in some if embedder.is_english(text)
        )
        return [embedder.features(t, vector, True) for t, vector in embedded if vector is not None]

    def in_any_language(some: Iterable[str]) -> list[np.ndarray]:
        return [embedder.features(t, one, False) for t in some for one in embedder.passages(t, 1)]

    kinds = texts.messages
    chatter = [text for kind in ("follow-up", "reference", "courtesy") for text in kinds[kind]]
    raised = [text for each in texts.matters for _, text in each.turns]
    about_matters = [question for each in texts.matters for question in each.questions]
    about_asides = [question for each in texts.asides for question in each.questions]
    scopes: Mapping[str, list[str]] = {
        "personal": kinds["personal"] + about_asides + texts.questions,
        "general": _as_typed(kinds["general"]) + texts.knowledge,
        "other": kinds["matter"] + about_matters + raised + texts.requests + chatter,
    }
    more = {"personal": [], "general": texts.more_knowledge, "other": texts.banking}
    asides = [each.turns[0][1] for each in texts.asides if len(each.turns) == 1]
    asides += texts.personal[::2]
    others = [each.text for each in texts.service] + raised + chatter + kinds["general"]
    others += texts.filler
    yes, no = classifier([vectors(asides), vectors(others + texts.replied[:500])], 5e-5)
    return {
        "scopes": classifier([in_any_language(scopes[s]) for s in SCOPES], 1e-4),
        "english_scopes": classifier([in_english(scopes[s] + more[s]) for s in SCOPES], 1e-4),
        "asides": yes - no,
        "answers": answers(texts, embedder),
    }


def answers(texts: Texts, embedder: BuiltInEmbedder) -> np.ndarray:
    """Ridge regression from a question to its remark, to be added to the question's own vector."""
    single = [each for each in texts.asides if len(each.turns) == 1]
    pairs = [(question, each.turns[0][1]) for each in single for question in each.questions]
    asked, said = (
        np.array([*map(embedder.embed_query, side)]) for side in zip(*pairs, strict=True)
    )
    centre = asked.mean(axis=0)
    asked -= centre
    ridge = 7 * np.eye(len(centre))
    weights = 3 * np.linalg.solve(asked.T @ asked + ridge, asked.T @ (said - said.mean(axis=0))).T
    return np.column_stack([weights, -centre - weights @ centre]).astype(np.float16)


def acts(texts: Texts, encoder: Encoder) -> np.ndarray:
    kinds, remarked = texts.messages, texts.asides + texts.matters
    words = [word for text in texts.said[:150] for word in re.findall(r" ([a-z]{5,})\.$", text)]
    other = [
        *kinds["general"],
        *kinds["matter"],
        *kinds["personal"],
        *(question for each in remarked for question in each.questions),
        *(each.turns[0][1] for each in remarked if len(each.turns) == 1),
        *texts.requests,
        *texts.knowledge,
        *texts.personal[::3],
        *texts.said[:200],
        *words,
    ]
    classes = [_as_typed(kinds[act]) if act != "other" else other for act in dialogue_acts.ACTS]
    classes[-1] += _as_typed(kinds["general"] + kinds["matter"] + kinds["own"])
    return classifier([[encoder.wording(text) for text in some] for some in classes], 1e-4)


def _as_typed(texts: list[str]) -> list[str]:
    """Each also with its capital and its question mark the other way round."""
    bare = (text.strip("¿?？.! ") for text in texts)
    return texts + [
        plain.lower() if plain != text else text[:1].upper() + text[1:] + "?"
        for text, plain in zip(texts, bare, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of the public data sets")
    parser.add_argument("--rotation", action="store_true", help="fit the rotation too")
    parser.add_argument("--without-tuning", action="store_true", help="leave the tuning set out")
    arguments = parser.parse_args()
    texts = Texts(arguments.folder)
    for written in [] if arguments.without_tuning else made.labelled("tuning"):
        texts.add(written)
    english, encoder = load_embedder(ENGLISH_MODEL), shared_encoder(*encoder_files(READER_MODEL))
    space = rotation(texts, english, encoder) if arguments.rotation else np.load(built_in.WEIGHTS)
    weights = {name: space[name].astype(np.float16) for name in ("centre", "rotation")}
    with tempfile.NamedTemporaryFile(suffix=".npz") as draft:
        np.savez(draft.name, **weights)
        embedder = BuiltInEmbedder(english, encoder, Path(draft.name))
    np.savez(built_in.WEIGHTS, **weights, **heads(texts, embedder))
    np.save(dialogue_acts.WEIGHTS, acts(texts, encoder))


if __name__ == "__main__":
    main()
