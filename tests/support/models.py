"""A checkpoint to upload."""

from greedyq.models.checkpoint import shipped
from greedyq.models.files import write_arrays


def write_bad_model(path, **card):
    """Writes a valid vertex cover checkpoint whose answers are far worse than the shipped one's, and returns `path`.

    It is the shipped policy with its learned correction multiplied by -300. The keywords replace entries of its card.
    """
    model = shipped("vertex_cover")
    write_arrays(path, model.weights | {"action_out": -300 * model.weights["action_out"]}, model.card | card)
    return path
