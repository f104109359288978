"""The command line, and the flags and output that a plugin's commands may share."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.cli.app import main as main, run_command as run_command
    from dataeff_core.cli.options import (
        Datasets as Datasets,
        Device as Device,
        EntryFlags as EntryFlags,
        Jobs as Jobs,
        Json as Json,
        Learners as Learners,
        Out as Out,
        Plugins as Plugins,
        RegistryFile as RegistryFile,
        SuiteName as SuiteName,
    )
    from dataeff_core.cli.output import show as show
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
