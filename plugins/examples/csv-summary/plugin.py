"""A toolpen plugin. `componentize-py -d wit -w mine bindings .` writes the types of `wit_world`."""

import csv
import io
import json
import statistics

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import provider
from wit_world.imports import workspace

TOOL = provider.Tool(
    name="csv_summary",
    description="Count the rows of a CSV file, and give the range and mean of each numeric column.",
    input_schema=json.dumps(
        {"type": "object", "properties": {"file_path": {"type": "string"}}, "required": ["file_path"]}
    ),
    effect=provider.Effect.READS,
    long_running=False,
)


def summarize(text: str) -> dict[str, object]:
    reader = csv.DictReader(io.StringIO(text, newline=""))
    rows = list(reader)
    columns: dict[str, object] = {}
    for name in reader.fieldnames or []:
        cells = [row[name] for row in rows if row[name]]
        try:
            numbers = [float(cell) for cell in cells]
            columns[name] = {"min": min(numbers), "max": max(numbers), "mean": statistics.fmean(numbers)}
        except ValueError:
            columns[name] = {"distinct": len(set(cells))}
    return {"rows": len(rows), "columns": columns}


class Provider(exports.Provider):
    def describe(self) -> provider.Description:
        return provider.Description(tools=[TOOL], documents=[], prompts=[])

    def call_tool(self, name: str, arguments: str) -> provider.Output:
        path = json.loads(arguments).get("file_path")
        if not isinstance(path, str):
            raise Err("give file_path as a string")
        try:
            text = workspace.read_text(path).text
        except Err as error:
            raise Err(error.value.value) from None
        summary = json.dumps(summarize(text))
        return provider.Output(content=[provider.Content_Text(summary)], structured=summary)

    def read_document(self, uri: str) -> provider.Document:
        raise Err(f"there is no resource {uri}")

    def get_prompt(self, name: str, arguments: str) -> list[provider.Content]:
        raise Err(f"there is no prompt {name}")
