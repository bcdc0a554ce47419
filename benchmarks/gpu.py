"""`device="gpu"` beside the CPU device and pyrender, on whatever OpenGL this machine has.

    python benchmarks/gpu.py [--seconds 1] [PART_OF_A_NAME ...]

The scenes and the method are those of `scenes.py`.
"""

from functools import partial

from scenes import compare, with_facette, with_pyrender

from facette.gpu.device import context

if __name__ == "__main__":
    print(f"OpenGL: {context().name}\n")
    on_gpu = partial(with_facette, device="gpu")
    compare({"GPU device": on_gpu, "CPU device": with_facette, "pyrender": with_pyrender}, __doc__)
