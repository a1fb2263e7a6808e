"""numba options shared by the kernels."""

from typing import Any

# fastmath flags that vectorise sums. Both routes run the same machine code, so they round identically.
REORDER_SUMS = {"reassoc", "contract"}
# For kernels that allocate no array: without reference counting they compile faster and are cheaper to call.
NO_ALLOCATION: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
# For allocation-free kernels that are called only from other kernels.
KERNEL_ONLY: dict[str, Any] = {**NO_ALLOCATION, "no_cpython_wrapper": True}
