"""LLVM assembly to machine code, and machine code into this process."""

import ctypes
import sys
from functools import cache
from typing import Any

from llvmlite import __version__ as VERSION  # noqa: F401
from llvmlite import binding

from facette.jit.target import Target

SYMBOL = "kernel"


@cache
def _initialise(triple: str) -> None:
    if triple == binding.get_process_triple():  # the others would take megabytes
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
    else:
        binding.initialize_all_targets()
        binding.initialize_all_asmprinters()
    if sys.platform == "win32":  # large stack frames call it to touch their pages in order
        probe = ctypes.cast(ctypes.windll.ntdll["__chkstk"], ctypes.c_void_p)
        binding.add_symbol("__chkstk", probe.value)


def _machine(target: Target) -> Any:
    _initialise(target.triple)
    # LLVM's loader reads no COFF. Position-independent code reaches its constants in one step.
    triple = target.triple + "-elf" * ("windows" in target.triple)
    return binding.Target.from_triple(triple).create_target_machine(
        target.cpu, target.features, opt=2, reloc="pic", codemodel="small"
    )


def _optimised(assembly: str, machine: Any) -> Any:
    # The tracer has shared and hoisted what it could, and the vectors are explicit. LLVM's full
    # pipeline would take longer than all the rest and gain nothing.
    module = binding.parse_assembly(assembly, binding.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_sccp_pass()
    passes.add_aggressive_dce_pass()
    passes.add_simplify_cfg_pass()
    passes.add_loop_rotate_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.PipelineTuningOptions()))
    return module


def object_code(assembly: str, target: Target) -> bytes:
    machine = _machine(target)
    return machine.emit_object(_optimised(assembly, machine))


def load(code: bytes, target: Target) -> tuple[Any, int]:
    """The object that owns the loaded code, and the kernel's address."""
    machine = _machine(target)
    empty = binding.parse_assembly("")
    empty.triple = machine.triple
    # llvmlite's memory manager keeps code and constants within reach of short offsets.
    engine = binding.create_mcjit_compiler(empty, machine, use_lmm=True)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine, engine.get_function_address(SYMBOL)
