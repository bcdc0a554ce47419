"""GLSL's functions that reinterpret bits and pack two numbers into one."""

from typing import Any

from facette.shader.builtin import Rule, builtin
from facette.shader.functions import clamp, min_, round_
from facette.shader.tracer import Mistake
from facette.shader.types import Type, int_, ivec2, uint, uvec2, vec2
from facette.shader.values import Value, Vec2, bitcast, convert, unify, where


def float_bits_to_int(x: Any) -> Value:
    return bitcast(unify(x, least="float")[0], "int")


def float_bits_to_uint(x: Any) -> Value:
    return bitcast(unify(x, least="float")[0], "uint")


def int_bits_to_float(bits: Any) -> Value:
    return bitcast(unify(bits, least="int")[0], "float")


uint_bits_to_float = int_bits_to_float


def _from(argument: Type, result: Type) -> Rule:
    def rule(args: Any, verb: str) -> Type:
        if args[0].type is not argument:
            raise Mistake(f"cannot {verb} {args[0].type}; it takes a {argument}")
        return result

    return rule


def _packed(halves: Value) -> Value:
    halves = uvec2(halves)
    return (halves.x & 0xFFFF) | (halves.y << 16)


def _halves(word: Value) -> Value:
    return uvec2(word & 0xFFFF, word >> 16)


@builtin(_from(vec2, uint), "packUnorm2x16")
def pack_unorm_2x16(v: Vec2) -> Value:
    return _packed(ivec2(round_(clamp(v, 0, 1) * 65535)))


@builtin(_from(vec2, uint), "packSnorm2x16")
def pack_snorm_2x16(v: Vec2) -> Value:
    return _packed(ivec2(round_(clamp(v, -1, 1) * 32767)))


@builtin(_from(uint, vec2), "unpackUnorm2x16", least="uint")
def unpack_unorm_2x16(word: Value) -> Vec2:
    return vec2(_halves(word)) / 65535


@builtin(_from(uint, vec2), "unpackSnorm2x16", least="uint")
def unpack_snorm_2x16(word: Value) -> Vec2:
    return clamp(vec2(ivec2(int_(word) << 16, int_(word)) >> 16) / 32767, -1, 1)


# A half's exponent has a bias of 15 and a float's of 127, and its mantissa is 13 bits shorter.
_REBIAS = (127 - 15) << 23


@builtin(_from(vec2, uint), "packHalf2x16")
def pack_half_2x16(v: Vec2) -> Value:
    bits = bitcast(abs(v), "int")
    normal = min_((bits - _REBIAS + 0xFFF + ((bits >> 13) & 1)) >> 13, 0x7C00)
    subnormal = convert(round_(abs(v) * 2.0**24), "int")
    size = where(v != v, 0x7E00, where(abs(v) < 2.0**-14, subnormal, normal))
    return _packed(size | ((bitcast(v, "int") >> 16) & 0x8000))


@builtin(_from(uint, vec2), "unpackHalf2x16", least="uint")
def unpack_half_2x16(word: Value) -> Vec2:
    halves = ivec2(_halves(word))
    bits = halves & 0x7FFF
    normal = bitcast((bits << 13) + where(bits >= 0x7C00, 2 * _REBIAS, _REBIAS), "float")
    size = where(bits < 0x400, vec2(bits) * 2.0**-24, normal)
    return where(halves >= 0x8000, -size, size)
