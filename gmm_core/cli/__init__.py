"""The `gmm` command: parse, call, print. A command loads its libraries only when it runs."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from gmm_core import launch
from gmm_core.cli.parser import build_parser
from gmm_core.cli.terminal import Terminal
from gmm_core.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0; 2 for input that the user can mend; 3 for drift, if asked to; or 130 after Ctrl-C."""
    launch.quieten_blas()
    parser = build_parser()
    args, others = parser.parse_known_args(arguments)
    if args.command == "app":
        launch.launch(others)
        return 0
    if others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    terminal = Terminal(args.json)
    # A job that is told to end, or loses its terminal, cleans up as it does after Ctrl-C. Under nohup it goes on.
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [ending for ending in endings if signal.getsignal(ending) != signal.SIG_IGN]
    previous = {ending: signal.signal(ending, signal.default_int_handler) for ending in heeded}
    try:
        summary, lines = _loaded(args.command).run(args, terminal.progress)
        terminal.result(summary, lines)
        if getattr(args, "fail_on_drift", False) and summary["drift"]["found"]:
            return 3
    except InputError as error:
        terminal.complain(str(error))
        return 2
    except MemoryError:
        terminal.complain("Out of memory. Use fewer columns, or put the file in a folder to have it read in parts.")
        return 2
    except KeyboardInterrupt:
        terminal.complain("Stopped.")
        return 130
    except OSError as error:
        terminal.complain(f"{error.strerror or error}: '{error.filename}'." if error.filename else f"{error}.")
        return 2
    finally:
        for ending, handler in previous.items():
            signal.signal(ending, handler)
    return 0


def _loaded(command: str) -> ModuleType:
    """The command's module. Libraries hold no garbage, and searching them for it would cost a quarter of a second."""
    name = f"gmm_core.cli.{command}"
    if name not in sys.modules:
        gc.disable()
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
        atexit.register(gc.freeze)
    return sys.modules[name]
