"""The commands that find classes, and change them."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hgcn_pipeline.cli import options
from hgcn_pipeline.cli.asking import Timeout, Url
from hgcn_pipeline.cli.keeping import project_to_change
from hgcn_pipeline.cli.output import command, say
from stages.errors import InputError
from stages.outputs import check_output_file

if TYPE_CHECKING:
    from hgcn_pipeline.texts.project import Project


def discover(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="A graph; or a run, for the texts that fit none of its classes.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The table of texts and their groups.")] = Path("groups.csv"),
    codebook: Annotated[
        Path | None, Option(metavar="FILE", help="The table of groups. By default beside --out, as *.codebook.*.")
    ] = None,
    groups: Annotated[int | None, Option(min=1, max=1000, help="How many groups. By default automatic.")] = None,
    within: Annotated[str | None, Option(metavar="CLASS", help="Group this class's texts, to split it.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="A language model that names the groups.")] = None,
    url: Url = None,
    timeout: Timeout = 60,
    seed: options.Seed = 0,
) -> None:
    """Find the groups in a corpus and their themes, and write a codebook of them to edit."""
    from stages.tables.writing import check_table_name, write_output_table

    options.check_is_of_texts(folder, "run" if within else None)
    codebook = codebook or out.with_stem(f"{out.stem}.codebook")
    for path in (out, codebook):
        check_table_name(path)
        check_output_file(path)
    if out.resolve() == codebook.resolve():
        raise InputError("--out and --codebook are two tables. Give each a name of its own.")
    if url is not None and model is None:
        raise InputError("--url needs --model, the name of the server's model.")
    from hgcn_pipeline.texts import review
    from hgcn_pipeline.texts.project import Project

    project = Project.open(folder)
    table = project.discover(groups, within=within, seed=seed)
    named = None if model is None else project.name_groups(table, model, url=url, within=within, timeout=timeout)
    write_output_table(table := named.groups if named else table, out)
    write_output_table(named.codebook if named else project.codebook(table, within=within), codebook)
    data = options.run_of(folder) or folder
    following = command("train", options.model_of(data), "--data", data, "--classes", codebook)
    say(
        review.describe_groups(table, project.graph.texts),
        "",
        *filter(None, [named]),
        f"Wrote each text's group to {out}." + ("" if groups else " For more or fewer groups, give --groups."),
    )
    if within:
        parts = dict.fromkeys(["one part", "another"])
        labels = project.preview(lambda copy: copy.split_class(within, parts))[0].rpartition(": ")[2]
        say(f"Training on the codebook splits {within}: {labels} `hgcn undo` takes a split back.")
    say(f"Wrote the codebook {codebook}. Rename, merge or delete its rows, then run: {following}")


def classes(
    run: options.Run,
    rename: Annotated[tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename a class or a theme.")] = None,
    merge: Annotated[tuple[str, str] | None, Option(metavar="CLASS INTO", help="Make two classes one.")] = None,
    move: Annotated[
        tuple[str, str] | None, Option(metavar="CLASS THEME", help="Put a class into a theme, or with '' into none.")
    ] = None,
    remove: Annotated[str | None, Option(metavar="CLASS", help="Remove a class, and take its labels back.")] = None,
    preview: Annotated[bool, Option("--preview", help="Only say what the change would do.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the classes as a codebook, for --classes.")] = None,
    annotator: options.Annotator = None,
    device: options.Device = options.DeviceName.auto,
) -> None:
    """List a run's classes by theme, or change one and retrain. `hgcn undo` takes a change back."""
    from stages.tables.writing import check_table_name, write_output_table

    changes = sum(each is not None for each in (rename, merge, move, remove))
    if changes > 1 or (preview and not changes):
        raise InputError("Give one of --rename, --merge, --move and --remove at a time.")
    if out:
        check_table_name(out)
        check_output_file(out)
    project = project_to_change(run, device, annotator)

    def edit(project: "Project") -> None:
        if rename:
            project.rename_class(*rename, may_merge=False)
        elif merge:
            project.rename_class(merge[0], project.labels.class_named(merge[1]))
        elif move:
            project.move_class(*move)
        else:
            project.rename_class(remove, None)

    if changes:
        lines = project.preview(edit) or ["That changes nothing."]
        if preview:
            return say("Nothing was changed. Without --preview, the history would say:", *lines)
        edit(project)
        project.catch_up().save()
        say(*lines, f"To take it back: {command('undo', run)}", "")
    say(*_tree(project))
    if out:
        write_output_table(project.codebook(), out)
        say(f"Wrote {out}")
    return None


def _tree(project: "Project") -> list[str]:
    from hgcn_pipeline.texts.labels.label_set import GIVEN
    from hgcn_pipeline.texts.labels.tree import in_theme

    given: Counter[str] = project.labels.sizes(*GIVEN)
    lines = [f"{'texts':>8} {'labels':>7}  class"]
    for theme, members in project.codebook().groupby("theme", sort=False):
        labels = [given[in_theme(theme, name)] for name in members["name"]]
        lines += [f"{members['size'].sum():8,} {sum(labels):7,}  {theme}"] if theme else []
        for name, size, count in zip(members["name"], members["size"], labels, strict=True):
            lines.append(f"{size:8,} {count:7,}  {'  ' if theme else ''}{name}")
    return lines
