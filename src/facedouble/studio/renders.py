"""One render in the queue, from its recipe to its downloads."""

import shutil
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

import facedouble
from facedouble.jobs.report import Report
from facedouble.provenance import sidecar_for
from facedouble.studio.recipe import Recipe
from facedouble.studio.tasks import Task
from facedouble.studio.workspace import Workspace
from facedouble.summaries import report_lines


class Render(Task):
    def __init__(self, recipe: Recipe, workspace: Workspace) -> None:
        super().__init__()
        self.recipe, self._workspace = recipe, workspace
        self.report: Report | None = None
        self._downloads: dict[str, Path] = {}
        self._folder = workspace.new_folder(workspace.served)
        self._proxy = self._folder / "proxy.mp4"

    def work(self) -> None:
        try:
            report = facedouble.swap(
                self.recipe.plate.path, **self.recipe.arguments(self._folder), progress=self.progress
            )
            assert isinstance(report, Report)
            facedouble.write_proxy(report, self._proxy, colorspace=self.recipe.colorspace, progress=self.progress)
            self._downloads = {kind: _one_file(path) for kind, path in self.recipe.outputs(self._folder).items()}
            self.report = report
        except BaseException:
            self.discard()
            raise

    def keep_in(self, parent: Path) -> Path:
        """Moves the downloads into a new folder there, and returns it."""
        parent.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M-"), dir=parent))
        for file in self._downloads.values():
            shutil.move(file, folder)
        return folder

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def describe(self) -> dict[str, Any]:
        workspace, recipe = self._workspace, self.recipe
        faces = (face.name if isinstance(face, Path) else face for face in recipe.cast.values())
        described = self.status() | {
            "name": workspace.for_page(recipe.outputs(self._folder)["output"].name),
            "faces": workspace.for_page(", ".join(faces)),
            "error": workspace.for_page(self.error),
        }
        if not self.report:
            return described
        downloads = {
            kind: {"url": workspace.url(file), "name": workspace.for_page(file.name), "bytes": file.stat().st_size}
            for kind, file in self._downloads.items()
        }
        return described | {
            "summary": [workspace.for_page(line) for line in report_lines(self.report)],
            "missed": any(person.missed for person in self.report.people),
            "proxy": workspace.url(self._proxy),
            "downloads": downloads,
        }


def _one_file(output: Path) -> Path:
    """A sequence, or a file whose label lies beside it, is zipped, so that no download is without its label."""
    files = sorted(file for file in {output, sidecar_for(output), *output.glob("*")} if file.is_file())
    if files == [output]:
        return output
    archive = output.with_name(f"{output.name}.zip")
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in files:
            zipped.write(file, file.relative_to(output.parent))
            file.unlink()
    return archive
