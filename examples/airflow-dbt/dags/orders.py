"""Loads a day's orders with faucet, one shard to a task, then builds a dbt model on them."""

import json
import shlex
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task

PROJECT = Path(__file__).resolve().parent.parent
MOST_SHARDS = 4

# faucet and dbt-ol read these, and report their runs as children of the task that started them.
PARENT = {
    "OPENLINEAGE_PARENT_ID": "{{ macros.OpenLineageProviderPlugin.lineage_parent_id(task_instance) }}",
    "OPENLINEAGE_ROOT_PARENT_ID": "{{ macros.OpenLineageProviderPlugin.lineage_root_parent_id(task_instance) }}",
}


@task
def plan(logical_date: datetime | None = None) -> list[str]:
    """A command for each shard of the day before the run's date."""
    end = (logical_date or datetime.now(timezone.utc)).date()
    params = ["--param", f"from={end - timedelta(days=1)}", "--param", f"to={end}"]
    planned = json.loads(subprocess.check_output(["faucet", "plan", "--json", *params], cwd=PROJECT))
    count = min(MOST_SHARDS, len(planned["invocations"]))
    return [shlex.join(["faucet", "run", "--shard", f"{shard}/{count}", *params]) for shard in range(count)]


with DAG("orders", schedule="@daily", start_date=datetime(2025, 1, 1, tzinfo=timezone.utc), max_active_runs=1):
    load = BashOperator.partial(
        task_id="load",
        cwd=str(PROJECT),
        env=PARENT,
        append_env=True,
        retries=2,
    ).expand(bash_command=plan())

    model = BashOperator(
        task_id="model",
        cwd=str(PROJECT / "dbt"),
        env=PARENT,
        append_env=True,
        bash_command="dbt-ol run",
    )

    load >> model
