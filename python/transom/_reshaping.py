"""What else has a shape for memory that is to be transposed in place, and could be left with the old one."""

import re
from pathlib import Path
from typing import Any

# A line of /proc/self/maps whose writes reach a file: its addresses, its offset in the file, and the path.
_SHARED_MAPPING = re.compile(r"^(\w+)-(\w+) ...s (\w+) \S+ \d+ +(/.*)$", re.MULTILINE)


def is_flat(owner: Any) -> bool:
    """It then makes no claim about the shape of any part of its memory."""
    return len([extent for extent in getattr(owner, "shape", ()) if extent > 1]) < 2


def aliases(a: Any, owners: list[tuple[Any, bool]]) -> list[Any]:
    """The owners that are `a` again, and so take its new shape. Each comes with whether it moves as `a` does.

    One that `a` sees whole in another shape was only used as memory, and is left as it is.
    """
    for owner, _ in owners:
        if owner.nbytes > a.nbytes and not is_flat(owner):
            raise ValueError(
                f"transpose_inplace: a is part of an array of shape {tuple(owner.shape)}, which could not "
                "show its new shape; transpose that whole array, or use transpose"
            )
    return [owner for owner, moves in owners if moves and owner.shape == a.shape]


def check_no_header(address: int) -> None:
    """Whatever precedes an array in a file is taken for a header that gives its shape."""
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
    for begin, end, offset, name in _SHARED_MAPPING.findall(maps):
        if not int(begin, 16) <= address < int(end, 16):
            continue
        path, before = Path(name), int(offset, 16) + address - int(begin, 16)
        is_shared_memory = name.startswith("/dev/shm/") and not path.suffix
        if before > 0 and not is_shared_memory and path.is_file():
            raise ValueError(
                f"transpose_inplace: a maps {name} from byte {before}, so a header there would keep the old "
                "shape; for a .npy file, run `transom transpose FILE -o FILE`"
            )
