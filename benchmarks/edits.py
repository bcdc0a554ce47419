"""What an edit between two frames costs, in a scene of 5,000 meshes at 1080p.

python benchmarks/edits.py
"""

import itertools
import time

import numpy as np
from scenes import SETTINGS
from timing import best_times

import facette as fc


def main() -> None:
    size, objects, _ = SETTINGS["5,000 nodes, each its own mesh"]()
    nodes = [
        fc.Node(fc.Mesh(m.position, m.faces, normals=m.normal), transform=at) for m, at in objects
    ]
    moved, (reshaped,), morphed = nodes[0], nodes[1].meshes, nodes[2]
    morphed.meshes[0].morph_targets = [fc.MorphTarget(positions=reshaped.vertices)]
    camera, rest = fc.Camera.look_at((0, 0, 3.5)), reshaped.vertices
    steps = itertools.cycle(np.linspace(0.5, 1, 7))
    edits = {
        "none": lambda: None,
        "a node moved": lambda: setattr(moved, "translation", (next(steps), 0, 0)),
        "a mesh's vertices": lambda: setattr(reshaped, "vertices", rest * next(steps)),
        "morph weights": lambda: setattr(morphed, "morph_weights", [next(steps)]),
    }

    fc.render(
        [node.meshes[0].replace(vertices=rest) for node in nodes[:20]], camera, size
    )  # compiles
    scene, start = fc.Scene(nodes), time.perf_counter()
    fc.render(scene, camera, size)
    times = {"the first frame": time.perf_counter() - start}
    frames = {
        name: lambda edit=edit: (edit(), fc.render(scene, camera, size))
        for name, edit in edits.items()
    }
    times |= best_times(frames)
    print("| Edit | Frame, ms |\n|---|--:|")
    for name, seconds in times.items():
        print(f"| {name} | {seconds * 1e3:.1f} |")


if __name__ == "__main__":
    main()
