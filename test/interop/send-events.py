"""Sends a run, a job and a dataset event with the official client, as its environment sets it up."""

from datetime import datetime, timezone

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import (
    DatasetEvent,
    InputDataset,
    Job,
    JobEvent,
    OutputDataset,
    Run,
    RunEvent,
    RunState,
    StaticDataset,
)
from openlineage.client.facet_v2 import column_lineage_dataset, ownership_dataset
from openlineage.client.serde import Serde
from openlineage.client.uuid import generate_new_uuid


def now():
    return datetime.now(timezone.utc).isoformat()


source = column_lineage_dataset.InputField("db", "orders", "größe")
columns = column_lineage_dataset.ColumnLineageDatasetFacet({"size": column_lineage_dataset.Fields([source])})
owners = ownership_dataset.OwnershipDatasetFacet([ownership_dataset.Owner("team:bi")])
run = Run(str(generate_new_uuid()))
load = {
    "job": Job("python", "load"),
    "inputs": [InputDataset("db", "orders")],
    "outputs": [OutputDataset("db", "sizes", facets={"columnLineage": columns})],
}

client = OpenLineageClient()
for event in [
    RunEvent(eventType=RunState.START, eventTime=now(), run=run, **load),
    RunEvent(eventType=RunState.COMPLETE, eventTime=now(), run=run, **load),
    JobEvent(
        eventTime=now(),
        job=Job("python", "report"),
        inputs=[InputDataset("db", "sizes")],
        outputs=[OutputDataset("db", "report")],
    ),
    DatasetEvent(eventTime=now(), dataset=StaticDataset("db", "report", facets={"ownership": owners})),
]:
    client.emit(event)
    print(Serde.to_json(event))
