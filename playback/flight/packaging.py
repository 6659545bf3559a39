"""The PyInstaller hook, found by an entry point. It adds what the recorder needs to a build."""

import contextlib
import marshal
from pathlib import Path
from typing import Any

from ...engine.loading.bundle import COUNTING_CODE
from ...engine.loading.fingerprints import fingerprint, logic_fingerprint
from ...engine.loading.loop_steps import counting_steps
from ...engine.loading.own_files import TOOL, project_files
from ...engine.shims.files.saves import LARGEST_SAVE, MEDIA
from ...statediff.capture import compiled
from ...statediff.capture.readers import LIBRARIES
from ..model import manifest
from ..model.documents import dump
from ..run import environment

_MOST_DATA_FILES = 5000


def hook_folders() -> list[str]:
    return [str(Path(__file__).with_name("hooks"))]


def hook(api: Any) -> None:
    from PyInstaller.config import CONF

    graph = api.module_graph
    readers = (module for library, module in LIBRARIES.items() if graph.find_node(library))
    api.add_imports(*(f"{TOOL}.statediff.capture.readers.{module}" for module in readers))
    api.add_imports(*[compiled.walker.__name__] if compiled.walker else [], "xxhash")
    folder = Path(api.analysis.inputs[-1]).resolve().parent
    outputs = [Path(CONF[name]).resolve() for name in ("workpath", "distpath")]
    roots = [Path(path).resolve() for path in api.analysis.pathex]
    path = Path(CONF["workpath"], manifest.FILE)
    path.write_bytes(dump(described := _describe(folder, roots, outputs)))
    counting = Path(CONF["workpath"], COUNTING_CODE)
    counting.write_bytes(marshal.dumps(_counting_code(folder, described, api)))
    api.add_datas([(str(path), "."), (str(counting), ".")])


def _counting_code(folder: Path, described: manifest.Manifest, api: Any) -> dict[str, object]:
    nodes = api.module_graph.iter_graph()
    built = {Path(node.filename).resolve() for node in nodes if getattr(node, "filename", None)}
    built.add(Path(api.analysis.inputs[-1]).resolve())
    found: dict[str, object] = {}
    for name in {name for name, *_ in described.sources.values()}:
        if (folder / name).resolve() in built:
            source, optimize = (folder / name).read_bytes(), getattr(api.analysis, "optimize", -1)
            code = compile(source, name, "exec", dont_inherit=True, optimize=optimize)
            found[name] = [counting_steps(code, source, each, optimize) for each in (False, True)]
    return found


def _describe(folder: Path, roots: list[Path], outputs: list[Path]) -> manifest.Manifest:
    """Only names and fingerprints go into the build, and no source."""
    found = manifest.Manifest(
        versions=environment.versions(), commit=environment.git_commit(folder)
    )
    roots = [folder, *(root for root in roots if root.is_relative_to(folder))]
    for path in project_files(folder, outputs):
        name = path.relative_to(folder).as_posix()
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            if path.suffix in (".py", ".pyw"):
                source = path.read_bytes()
                logic = logic_fingerprint(compile(source, name, "exec", dont_inherit=True))
                for root in filter(path.is_relative_to, roots):
                    in_build = path.relative_to(root).with_suffix(".py").as_posix()
                    found.sources.setdefault(in_build, (name, fingerprint(source), logic))
            elif len(found.data) < _MOST_DATA_FILES and _may_be_save(path, name):
                found.data[name] = fingerprint(path.read_bytes())
    return found


def _may_be_save(path: Path, name: str) -> bool:
    return not MEDIA.search(name) and path.stat().st_size <= LARGEST_SAVE
