"""The options that change settings."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hgcn_pipeline.settings import Changes, read_changes

Preset = Annotated[
    str | None,
    Option(metavar="NAME", help="default, quick or paper; accurate for texts; paper-small for acnet and mtpn."),
]
Language = Annotated[str | None, Option(metavar="CODE", help="The texts' language: en, de, zh, …")]
Linker = Annotated[str | None, Option(metavar="SOURCE", help="Entity links: local, tagme, none, or a file.")]
KnowledgeBase = Annotated[str | None, Option(metavar="NAME", help="Knowledge base: starter, sample, or a folder.")]
Vectors = Annotated[str | None, Option(metavar="FILE", help="Pretrained entity vectors.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings in a file.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting; see `hgcn settings`.")
]


def graph_changes(
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="A text encoder on huggingface.co, or a folder.")
    ] = None,
    language: Language = None,
    linker: Linker = None,
    kb: KnowledgeBase = None,
    vectors: Vectors = None,
    clean: Annotated[
        bool | None,
        Option("--clean/--no-clean", help="Remove markup, quoted replies and boilerplate.", show_default=False),
    ] = None,
    link_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Use a column, such as the author, as evidence. Repeatable.")
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> Changes:
    flagged = {
        "encoder.name": encoder,
        "language": language,
        "entities.linker": linker,
        "entities.kb": kb,
        "entities.vectors": vectors,
        "cleaning.enabled": clean,
        "link_columns": link_column,
    }
    return read_changes(config, assignments or ()) | _given(flagged)


def label_changes(
    other: Annotated[str | None, Option(metavar="LABEL", help="The class to give to out-of-scope texts.")] = None,
    classes: Annotated[str | None, Option(metavar="FILE", help="Classes' names and descriptions, or `names`.")] = None,
    multi_label: Annotated[bool, Option("--multi-label", help="Allow multi-label texts, written as `a; b`.")] = False,
    blank_label: Annotated[
        list[str] | None, Option(metavar="VALUE", help="Read this label as unlabelled. Repeatable.")
    ] = None,
) -> Changes:
    flagged = {
        "labels.other": other,
        "labels.descriptions": classes,
        "labels.multi_label": multi_label or None,
        "labels.blank": blank_label,
    }
    return _given(flagged)


def _given(flagged: dict[str, Any]) -> Changes:
    return {name: value for name, value in flagged.items() if value is not None}
