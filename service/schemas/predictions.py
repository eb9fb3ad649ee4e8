"""The request to run a prediction model."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

Table = list[dict[str, Any]]


class PredictOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str = Field(description="The name of a model from `greedyq fit` that was uploaded to `/v1/models`.")
    k: int | None = Field(None, ge=1, le=1000, description="Events and facts: the answers for each row. Default: 10.")
    exclude_seen: bool = Field(False, description="Events and facts: leave out the answers that have happened before.")
    time_limit: float | None = Field(None, gt=0, description="Seconds after which the job fails. Default: 600.")


# For the OpenAPI schema only: the tables are read as any file is.
class PredictRequest(PredictOptions):
    """Questions for a model. In a multipart form, `data` and the fields after it are files."""

    data: Table | list[str] = Field(
        description="The rows to answer, with the columns of the model's task, or SMILES. Stereochemistry is ignored."
    )
    history: Table | None = Field(None, description="Events and facts: what has happened since the model was saved.")
    nodes: Table | None = Field(None, description="Property: the nodes of the graphs whose ids `data` has.")
    edges: Table | None = Field(None, description="Property: the edges of those graphs.")
    images: list[Any] | None = Field(None, description="Addition: the images whose rows `a` and `b` name.")
