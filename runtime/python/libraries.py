"""Array libraries: where an array is, which stream it follows, and how to make another."""

import ctypes
import importlib
import math
import struct
from typing import Any, NamedTuple

CPU = -1
"""A device is this, or a GPU's ordinal."""


class Layout(NamedTuple):
    """All that is known of an array but its address. Strides are in bytes."""

    dtype: str
    size: int
    device: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    read_only: bool = False
    members: Any = None
    """A structured NumPy dtype, or the class of the record whose bytes these are."""


def packed(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    return tuple([size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


# ---- DLPack ----

HOSTS, CUDA, ROCM, MANAGED = (1, 3, 11), 2, 10, 13
KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
VERSIONED, HEAD, TENSOR = b"dltensor_versioned", struct.Struct("IIPPQ"), struct.Struct("PiiiBBHPPQ")
capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
word_at = ctypes.c_size_t.from_address


def export(array: Any, stream: int | None) -> Any:
    """A capsule of the array, which work on `stream` may use from now on."""
    kind = array.__dlpack_device__()[0]
    if kind in HOSTS:
        stream = None
    elif stream == 0 and kind != ROCM:
        stream = 1  # DLPack's number for CUDA's default stream.
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:  # It is from before DLPack 1.
        return array.__dlpack__(stream=stream)


def read_struct(layout: struct.Struct, address: int) -> tuple[Any, ...]:
    return layout.unpack(ctypes.string_at(address, layout.size))


def named(dtype: str) -> str:
    """NumPy and CuPy know bfloat16 once ml_dtypes has been imported."""
    try:
        if dtype == "bfloat16":
            importlib.import_module("ml_dtypes")
    except ImportError:
        raise TypeError("this library has no bfloat16 for a result: install ml_dtypes") from None
    return dtype


class Library:
    """Any that has DLPack. Its own stream is unknown, so a call waits for its work."""

    has_streams = immutable = False

    def stream(self, array: Any) -> int | None:
        """The one to work on, or None on the CPU."""
        return None if array.__dlpack_device__()[0] in HOSTS else 0

    def is_captured(self, array: Any) -> bool:
        return False

    def follow(self, array: Any, stream: int) -> None:
        """Makes another library's stream wait for an array, unless `describe` does."""

    def describe(self, array: Any, stream: int | None, held: list[Any]) -> tuple[int, Any]:
        """Its address, and what `layout` needs. This runs for each array of each call."""
        held.append(capsule := export(array, stream))
        name, flags = capsule_name(capsule), 0
        address = capsule_pointer(capsule, name)
        if name == VERSIONED:
            major, _, _, _, flags = read_struct(HEAD, address)
            if major != 1:
                raise BufferError(f"its DLPack version is {major}, not 1")
            address += HEAD.size
        data, kind, ordinal, rank, *dtype, shape, strides, offset = read_struct(TENSOR, address)
        numbers = struct.Struct(f"{rank}q")
        shape = read_struct(numbers, shape) if rank else ()
        strides = read_struct(numbers, strides) if rank and strides else packed(shape, 1)
        return data + offset, (self, kind, ordinal, *dtype, shape, strides, bool(flags & 1))

    def layout(self, *described: Any) -> Layout:
        kind, ordinal, code, bits, lanes, shape, strides, read_only = described
        if kind not in (*HOSTS, CUDA, ROCM, MANAGED):
            raise ValueError(f"is on DLPack's device {kind}, which is no CPU, CUDA or ROCm")
        dtype = f"{KINDS.get(code, f'code{code}_')}{bits}" + f"x{lanes}" * (lanes > 1)
        # Some releases of CuPy give negative strides that are right only once their bytes wrap.
        strides = tuple([ctypes.c_int64(stride * bits // 8).value for stride in strides])
        device = CPU if kind in HOSTS else ordinal
        dtype = "bool" if dtype == "bool8" else dtype
        return Layout(dtype, bits // 8, device, shape, strides, read_only or self.immutable)

    def allocate(self, like: Any, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        if not hasattr(like, "__array_namespace__"):
            raise TypeError(f"{type(like).__name__} has no way to make an output: pass it by name")
        space = like.__array_namespace__()
        return space.zeros(shape, dtype=getattr(space, dtype), device=like.device)

    def make(
        self, like: Any, shape: tuple[int, ...], dtype: str, zeroed: bool, stream: int | None
    ) -> tuple[Any, int]:
        """A packed array on the device of `like`, and its address."""
        array = self.allocate(like, shape, dtype, zeroed)
        address, (_, *described) = self.describe(array, stream, [])
        if (made := self.layout(*described).dtype) != dtype:
            raise TypeError(f"{type(like).__name__} made an output of {made}, not {dtype}")
        return array, address

    def view(self, array: Any, dtype: str) -> Any:
        """The bytes of the last axis as another dtype."""
        return array.view(named(dtype))


class Jax(Library):
    immutable = True

    def offered(self, dtype: str) -> str:
        if importlib.import_module("jax").dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"JAX has no {dtype} for this result unless jax_enable_x64 is set")
        return dtype

    def allocate(self, like: Any, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        # The copy is a buffer that nothing else has seen, so it can still be written.
        return super().allocate(like, shape, self.offered(dtype), zeroed).copy()

    def view(self, array: Any, dtype: str) -> Any:
        return array.view(self.offered(dtype))


class CuPy(Library):
    has_streams = True

    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")

    def stream(self, array: Any) -> int | None:
        with array.device:
            return self.cupy.cuda.get_current_stream().ptr

    def is_captured(self, array: Any) -> bool:
        with array.device:
            return self.cupy.cuda.get_current_stream().is_capturing()

    def describe(self, array: Any, stream: int | None, held: list[Any]) -> tuple[int, Any]:
        with array.device:
            return super().describe(array, stream, held)

    def allocate(self, like: Any, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        with like.device:
            return (self.cupy.zeros if zeroed else self.cupy.empty)(shape, named(dtype))


class NumPy(Library):
    """DLPack gives the address. The rest comes sooner from attributes, for any dtype."""

    def __init__(self) -> None:
        self.numpy = importlib.import_module("numpy")

    def stream(self, array: Any) -> int | None:
        return None

    def address(self, array: Any) -> int:
        try:
            capsule = array.__dlpack__(max_version=(1, 0))
        except (BufferError, TypeError):  # It is structured or bfloat16, or NumPy is before 2.1.
            return array.ctypes.data
        return word_at(capsule_pointer(capsule, VERSIONED) + HEAD.size).value

    def describe(self, array: Any, stream: int | None, held: list[Any]) -> tuple[int, Any]:
        described = self, array.dtype, array.shape, array.strides, array.flags.writeable
        return self.address(array), described

    def layout(self, *described: Any) -> Layout:
        dtype, shape, strides, writable = described
        name = dtype.name if dtype.isnative and not dtype.names else str(dtype)
        members = dtype if dtype.names else None
        return Layout(name, dtype.itemsize, CPU, shape, strides, not writable, members)

    def make(
        self, like: Any, shape: tuple[int, ...], dtype: str, zeroed: bool, stream: int | None
    ) -> tuple[Any, int]:
        array = (self.numpy.zeros if zeroed else self.numpy.empty)(shape, named(dtype))
        return array, self.address(array)


class PyTorch(Library):
    """Its `__dlpack__` alone takes about as long as a call should. Attributes say the same."""

    has_streams = True

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")

    def stream(self, array: Any) -> int | None:
        if not array.is_cuda:
            return None
        return self.torch._C._cuda_getCurrentRawStream(array.get_device())

    def is_captured(self, array: Any) -> bool:
        with self.torch.cuda.device(array.device):
            return self.torch.cuda.is_current_stream_capturing()

    def follow(self, array: Any, stream: int) -> None:
        if array.is_cuda:
            with self.torch.cuda.device(array.device):
                export(array.detach(), stream)

    def describe(self, array: Any, stream: int | None, held: list[Any]) -> tuple[int, Any]:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise BufferError("it requires a gradient, which a call would lose: use detach()")
        if array.is_neg() or array.is_conj():
            raise BufferError("its memory has other signs: use resolve_conj().resolve_neg()")
        return array.data_ptr(), (self, array.dtype, array.device, array.shape, array.stride())

    def layout(self, *described: Any) -> Layout:
        dtype, device, shape, strides = described
        if device.type not in ("cpu", "cuda"):
            raise ValueError(f"is on the device '{device}', which is no CPU, CUDA or ROCm")
        name, size = str(dtype).removeprefix("torch."), dtype.itemsize
        device = CPU if device.type == "cpu" else device.index
        return Layout(name, size, device, tuple(shape), tuple([s * size for s in strides]))

    def make(
        self, like: Any, shape: tuple[int, ...], dtype: str, zeroed: bool, stream: int | None
    ) -> tuple[Any, int]:
        make = like.new_zeros if zeroed else like.new_empty
        array = make(shape, dtype=getattr(self.torch, dtype))
        return array, array.data_ptr()

    def view(self, array: Any, dtype: str) -> Any:
        wanted = getattr(self.torch, dtype)
        if any(n % wanted.itemsize for n in (array.storage_offset(), *array.stride()[:-1])):
            array = array.clone(memory_format=self.torch.contiguous_format)
        return array.view(wanted)


class Bytes(Library):
    """Python's own, in which states are kept."""

    def stream(self, array: Any) -> int | None:
        return None

    def describe(self, array: Any, stream: int | None, held: list[Any]) -> tuple[int, Any]:
        fixed = isinstance(array, bytes)
        held.append(view := array if fixed else (ctypes.c_char * len(array)).from_buffer(array))
        return ctypes.cast(view, ctypes.c_void_p).value or 0, (self, len(array), fixed)

    def layout(self, *described: Any) -> Layout:
        return Layout("uint8", 1, CPU, described[:1], (1,), described[1])

    def allocate(self, like: Any, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        return bytearray(*shape)


class Libraries(dict[type, Library]):
    """That of each class of arrays."""

    def __init__(self) -> None:
        super().__init__(dict.fromkeys((bytes, bytearray), Bytes()))
        self.known: dict[type, Library] = {}

    def one(self, library: type) -> Library:
        return self.known.get(library) or self.known.setdefault(library, library())

    def __missing__(self, kind: type) -> Library:
        if not hasattr(kind, "__dlpack__"):
            raise TypeError(f"{kind.__name__} is not an array with __dlpack__")
        modules = [base.__module__ for base in kind.__mro__]
        if {"numpy.ma", "numpy.ma.core"} & set(modules):
            raise TypeError("a masked array would lose its mask: pass its data and mask apart")
        owners = {"numpy": NumPy, "torch": PyTorch, "cupy": CuPy, "jax": Jax, "jaxlib": Jax}
        found = (owners.get(module.partition(".")[0]) for module in modules)
        self[kind] = self.one(next(filter(None, found), Library))
        return self[kind]


LIBRARIES = Libraries()
