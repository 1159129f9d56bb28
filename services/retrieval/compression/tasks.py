"""How a task reads, within its limit."""

from dataclasses import replace

from afterlog.projections.sessions import Task
from afterlog.projections.text.tokens import token_counter
from afterlog.services.retrieval.lines import Said, on_one_line

MAX_TASK_TOKENS = 1000


def word_task(task: Task, most_tokens: int = MAX_TASK_TOKENS) -> Said:
    short = shortened(task, most_tokens)
    sources = {row.id: row for row in (task.updated, *(step.source for step in short.steps))}
    return Said(_words(short, len(task.done) - len(short.done)), list(sources.values()))


def shortened(task: Task, most_tokens: int = MAX_TASK_TOKENS) -> Task:
    """Without as many of its oldest finished steps as it takes to fit. Nothing else is cut."""
    count, done = token_counter(), task.done[-most_tokens:]
    while done:
        text = _words(replace(task, done=done), len(task.done) - len(done))
        if len(text.encode()) <= most_tokens or (size := count(text)) <= most_tokens:
            break
        done = done[max(1, len(done) * (size - most_tokens) // size) :]
    return replace(task, done=done)


def _words(task: Task, done_earlier: int) -> str:
    done = [f"{done_earlier} earlier steps"] if done_earlier else []
    lists: dict[str, list[str]] = {
        "Goal": [task.goal.text] if task.goal else [],
        "Done": [*done, *(step.text for step in task.done)],
        "Pending": [step.text for step in task.pending],
        "Constraints": [step.text for step in task.constraints],
        "Status": [] if task.status == "open" else [task.status],
    }
    return on_one_line(" | ".join(f"{k}: {'; '.join(v)}" for k, v in lists.items() if v))
