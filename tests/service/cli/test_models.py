"""`greedyq models`."""

from typer.testing import CliRunner

from greedyq.service.cli.commands import app
from support.models import write_bad_model


def test_the_command_pushes_lists_and_deletes(api, tmp_path):
    def models(*arguments):
        return CliRunner().invoke(app, ["models", *map(str, arguments), "--url", str(api.base_url)])

    name = models("push", write_bad_model(tmp_path / "m")).stdout.strip()
    assert name.startswith("vertex_cover-")
    assert name in models("list").stdout
    assert [models("delete", name).exit_code for _ in range(2)] == [0, 2]
