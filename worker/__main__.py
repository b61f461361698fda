"""An attempt's process. Its supervisor sends the job, the attempt's id and the settings on standard input."""

import asyncio
import gc
import json
import os
import sys


async def main() -> None:
    gc.disable()  # imports make many objects and no garbage
    from records.attempts import Running
    from records.database import open_database
    from records.settings import AttemptSettings
    from worker.run import run

    gc.freeze()
    gc.enable()
    orders = json.load(sys.stdin)
    settings = AttemptSettings.model_validate(orders["settings"])
    await run(settings, Running(open_database(settings.state_dir), orders["job"], orders["attempt"]))
    os._exit(0)  # all is recorded; the SDK would give Claude Code five more seconds of quota, the supervisor gives none


asyncio.run(main())
