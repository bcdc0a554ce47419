"""Time and peak memory of loading a mesh, beside `trimesh.load(process=False)`.

    python benchmarks/readers.py [--triangles 1000000] [--repeats 3] [FORMAT ...]

The default formats are OBJ and binary STL and PLY; `--help` lists the others.
Each load runs in a process of its own, the two libraries in turn. The time is that of the load
call after the library's imports, and the memory is the peak of the whole process.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

FORMATS = ("obj", "obj-uv-normal", "stl", "stl-ascii", "ply", "ply-ascii", "off", "3mf")
NAMESPACE_3MF = b"http://schemas.microsoft.com/3dmanufacturing/core/2015/02"


def terrain(triangles: int) -> tuple[np.ndarray, np.ndarray]:
    """A rolling square grid of about that many triangles."""
    side = round((triangles / 2) ** 0.5) + 1
    x, z = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    vertices = np.stack([x, 0.2 * np.sin(9 * x) * np.cos(7 * z), z], axis=-1).reshape(-1, 3)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = corners + np.array([0, side, side + 1, 0, side + 1, 1])
    return vertices.astype(np.float32), faces.reshape(-1, 3).astype(np.int32)


@contextmanager
def part_of_3mf(path: Path) -> Iterator[IO[bytes]]:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("3D/3dmodel.model", "w") as part,
    ):
        yield part


def write(path: Path, format: str, vertices: np.ndarray, faces: np.ndarray) -> None:
    with part_of_3mf(path) if format == "3mf" else path.open("wb") as file:

        def rows(pattern: str, table: np.ndarray) -> None:
            for at in range(0, len(table), 50_000):
                block = table[at : at + 50_000]
                file.write((f"{pattern}\n" * len(block) % tuple(block.ravel().tolist())).encode())

        def ply_header(encoding: str) -> None:
            file.write(
                f"ply\nformat {encoding} 1.0\nelement vertex {len(vertices)}\nproperty float x\n"
                f"property float y\nproperty float z\nelement face {len(faces)}\n"
                "property list uchar int vertex_indices\nend_header\n".encode()
            )

        if format == "obj":
            rows("v %f %f %f", vertices)
            rows("f %d %d %d", faces + 1)
        elif format == "obj-uv-normal":
            rows("v %f %f %f", vertices)
            rows("vt %f %f", vertices[:, ::2] / 2 + 0.5)
            rows("vn %.4f %.4f %.4f", vertices * (0.1, 0, 0.1) + (0, 1, 0))
            rows("f" + " %d/%d/%d" * 3, np.repeat(faces + 1, 3, axis=1))
        elif format == "stl":
            facets = np.zeros(len(faces), "3<f4, (3,3)<f4, <u2")
            facets["f1"] = vertices[faces]
            file.write(bytes(80) + len(faces).to_bytes(4, "little"))
            facets.tofile(file)
        elif format == "stl-ascii":
            file.write(b"solid terrain\n")
            loop = "outer loop\n" + "vertex %e %e %e\n" * 3 + "endloop\n"
            rows(f"facet normal 0 1 0\n{loop}endfacet", vertices[faces])
            file.write(b"endsolid terrain\n")
        elif format == "3mf":
            file.write(b'<model xmlns="%s" unit="millimeter"><resources>' % NAMESPACE_3MF)
            file.write(b'<object id="1" type="model"><mesh><vertices>')
            rows('<vertex x="%f" y="%f" z="%f"/>', vertices)
            file.write(b"</vertices><triangles>")
            rows('<triangle v1="%d" v2="%d" v3="%d"/>', faces)
            file.write(b"</triangles></mesh></object></resources>")
            file.write(b'<build><item objectid="1"/></build></model>')
        elif format == "ply":
            ply_header("binary_little_endian")
            lists = np.zeros(len(faces), "u1, 3<i4")
            lists["f0"], lists["f1"] = 3, faces
            vertices.astype("<f4").tofile(file)
            lists.tofile(file)
        else:
            if format == "off":
                file.write(f"OFF\n{len(vertices)} {len(faces)} 0\n".encode())
            else:
                ply_header("ascii")
            rows("%f %f %f", vertices)
            rows("3 %d %d %d", faces)


def measure(library: str, path: str) -> None:
    """Runs in the child: prints seconds, peak megabytes and triangles."""
    if library == "facette":
        from facette import Scene, load  # noqa: F401

        start = time.perf_counter()
        triangles = sum(len(one.mesh.triangles) for one in load(path).objects)
    else:
        import trimesh

        start = time.perf_counter()
        loaded = trimesh.load(path, process=False)
        meshes = loaded.geometry.values() if isinstance(loaded, trimesh.Scene) else [loaded]
        triangles = sum(len(mesh.faces) for mesh in meshes)
    print(json.dumps([time.perf_counter() - start, peak_megabytes(), triangles]))


def peak_megabytes() -> float:
    """Unlike getrusage's, this peak does not start at that of the parent process."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def run(library: str, path: Path) -> list[float]:
    command = [sys.executable, __file__, "--measure", library, str(path)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=f"of {', '.join(FORMATS)}")
    parser.add_argument("--triangles", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave trimesh out")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(*options.measure)
    if unknown := set(options.formats) - set(FORMATS):
        parser.error(f"unknown format {unknown.pop()!r}")

    libraries = ["facette"] if options.alone else ["facette", "trimesh"]
    vertices, faces = terrain(options.triangles)
    print(f"{len(faces):,} triangles, best of {options.repeats}\n")
    print("| Format | File, MB | facette | trimesh | Times faster | Share of memory |")
    print("|---|---|---|---|---|---|")
    for format in options.formats or ("obj", "stl", "ply"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"terrain.{format[:3]}")
            write(path, format, vertices, faces)
            run("facette", path)  # Fills the kernel cache.
            runs = np.array([[run(one, path) for one in libraries] for _ in range(options.repeats)])
            if (runs[..., 2] != len(faces)).any():
                sys.exit(f"{format}: a library did not load {len(faces)} triangles")
            best = runs.min(axis=0)
            cells = [f"{seconds:.3f} s, {peak:.0f} MB" for seconds, peak, _ in best]
            if not options.alone:
                cells += [f"{best[1, 0] / best[0, 0]:.1f}", f"{best[0, 1] / best[1, 1]:.2f}"]
            print(
                f"| {format} | {path.stat().st_size / 1e6:.0f} | {' | '.join(cells)} |", flush=True
            )


if __name__ == "__main__":
    main()
