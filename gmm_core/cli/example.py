"""`gmm example`: write a generated example to try the other commands on."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from gmm_core.data.examples import EXAMPLES
from gmm_core.data.wording import quoted
from gmm_core.data.write.output import whole_file
from gmm_core.errors import InputError
from gmm_core.progress import Progress


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    if args.name not in EXAMPLES:
        raise InputError(f"There is no example '{args.name}'. There are {quoted(EXAMPLES, len(EXAMPLES))}.")
    example, path = EXAMPLES[args.name], Path(f"{args.name}.csv")
    if path.exists():
        raise InputError(f"'{path}' exists already. Move it, or run this in another folder.")
    with whole_file(path) as file:
        file.write(example.frame().to_csv(index=False).encode())
    return {}, [f"Wrote {path}. {example.description}"]
