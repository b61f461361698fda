"""One attempt of one job, from the brief to the published report."""

import asyncio
from contextlib import suppress

from allowlist import toolbox
from allowlist.desk import Desk
from allowlist.notebook import Notebook
from allowlist.rules import BrokenAllowlist
from records.attempts import Failure, Running, Superseded, Wait
from records.job import Job
from records.settings import AttemptSettings
from worker import prompts, setbacks
from worker.claude import Claude
from worker.login import login
from worker.prepare import prepare
from worker.publish import publish, published
from worker.signals import Crash
from worker.witness import Witness


async def run(settings: AttemptSettings, attempt: Running) -> None:
    """Whatever happens, the job ends up in a state that names its true cause, and keeps all that it has gathered."""
    with suppress(Superseded):
        try:
            attempt.finish(published(settings, attempt) or await carry_out(settings, attempt))
        except Wait as wait:
            attempt.wait(wait)
        except BrokenAllowlist as broken:
            attempt.wait(Wait("allowlist", str(broken)))
        except FileNotFoundError as error:
            attempt.crash(f"A file of the job's is missing: {error.filename}")
        except OSError as error:
            attempt.wait(Wait("disk", f"DIG_STATE_DIR: {error.strerror}."))
        except Failure as failure:
            attempt.fail(failure)
        except Crash as crash:
            attempt.crash(str(crash))


async def carry_out(settings: AttemptSettings, attempt: Running) -> Job:
    """A report that is written already needs no model, only publishing."""
    notebook = Notebook.open(settings.working_folder(attempt.job_id))
    if not notebook.draft or not attempt.row["written"]:
        await research(settings, attempt, prepare(settings, attempt, notebook))
        attempt.mark(written=True)
    return publish(settings, attempt, notebook)


async def research(settings: AttemptSettings, attempt: Running, desk: Desk) -> None:
    """Return only with a draft in the notebook. One that was kept is published, even if the run then fails."""
    failure = Failure("no_report")
    try:
        if not desk.finished:
            await converse(settings, attempt, desk)
    except Failure as seen:
        failure = seen
    if desk.question:
        raise setbacks.question(desk.question)
    if not desk.notebook.draft:
        raise setbacks.without_report(attempt, desk, failure)


async def converse(settings: AttemptSettings, attempt: Running, desk: Desk) -> None:
    """Start Claude Code, or resume it, and follow the agent until it stops."""
    tools = toolbox.granted(desk)
    claude = Claude(settings, login(settings), desk, tools)
    witness = Witness(settings, attempt, desk, claude.tool_names)
    resumed = await claude.start(toolbox.instructions(settings.procedure))
    await claude.say(prompts.opening(attempt, desk, resumed=resumed))
    clock = asyncio.create_task(call_time(claude, desk))
    try:
        await follow(claude, witness)
        if not desk.finished and not desk.notebook.draft:
            desk.log("reminded")
            await claude.say(prompts.REMINDER)
            await follow(claude, witness)
    finally:
        clock.cancel()
    if desk.question:
        await claude.close()  # so that the conversation is whole on disk when the answer comes


async def follow(claude: Claude, witness: Witness) -> None:
    """The witness records what the agent does, and raises whatever must end the attempt."""
    async for signal in claude.listen():
        witness.see(signal)


async def call_time(claude: Claude, desk: Desk) -> None:
    """When its minutes are up, the agent is told to write up what it has, rather than killed."""
    await asyncio.sleep(desk.seconds_left)
    await claude.say(prompts.time_up(desk))
