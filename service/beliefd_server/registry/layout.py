"""The version of the stored format, which stores, records and backups all carry.

Format 2 is format 1 with more in a network's message, which an older release would not honour.
So format 1 is read as it is, and the first write to a store raises its number.
"""

from beliefd.errors import BeliefdError

FORMAT = 2


class UnusableStoreError(BeliefdError):
    """The store or backup cannot be used as it is, and waiting will not change that."""


def check_format(found: int, subject: str) -> None:
    if found > FORMAT:
        raise UnusableStoreError(
            f"{subject} is in stored format {found}, and this release of beliefd reads formats "
            f"up to {FORMAT}; upgrade beliefd"
        )
