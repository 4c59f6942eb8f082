"""The version of the stored format, which stores, records and backups all carry.

Format 2 has more in a network's message, and keeps versions and receipts beside a model's record
instead of in it. Format 1 is read as it is. The first write to a store raises its number, and the
first write to a model converts its record.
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
