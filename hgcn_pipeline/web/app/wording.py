"""The commands' messages, in terms of the page's own controls."""

import re

_COMMAND_LINE = re.compile(r"(?<![\w'\"-])--[a-z][a-z-]+|`hgcn [a-z]+|\btraining\.\w+")
_SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z`-])")
_PHRASES = {
    r",? (and run the command again|or move the cache with HGCN_CACHE)": "",
    r", or give --encoder a folder that holds a model with safetensors weights": ", and try again",
    r"; --sheet picks another": "",
    r", and `hgcn disagreements` settles them": ", and you can settle them under Team",
    r"or rename the column and the rows are numbered": "or set that column to “Keep as it is”",
    r"is a run of other texts, and is left alone\. Give --out": "is a run of other texts, and is left alone. Name",
}
_CURES = {
    "--text-column": "Set the column with the texts to “Text”.",
    "--label-column": "Check which columns are set to “Label”.",
    "--id-column": "Check which column is set to “Id”.",
    "--link-column": "Check which columns are set to “Link”.",
    "--header-row": "If the header is on another row, enter its number under “Header row”.",
    "--encoding": "Choose the file's encoding under “Encoding”.",
    "--sheet": "Check the choice under “Sheet”.",
    "--multi-label": "For several labels a text, start from the file with “A text may have several classes” ticked.",
    "--blank-label": "If that means “unlabelled”, delete the class under Classes.",
    "--classes": "Name some classes under Classes, or label some texts.",
    "--day-first": "Say under “Dates” whether the day or the month comes first.",
    "--timeout": "Check the server.",
}


def for_page(message: str) -> str:
    """A sentence that names an option or a command gives way to one about the control for it, if there is one."""
    for phrase, replacement in _PHRASES.items():
        message = re.sub(phrase, replacement, message)
    sentences = _SENTENCE_END.split(message)
    kept = [_CURES.get(named[-1], "") if (named := _COMMAND_LINE.findall(each)) else each for each in sentences]
    return " ".join(dict.fromkeys(filter(None, kept))) or message
