"""A file that would be in the library if Dig could read it. No search finds it, so each answer says why."""

import errno
from typing import Literal, Self

from pydantic import BaseModel

from records.library.documents import shown
from records.phrases import Phrases

Cause = Literal["encoding", "size", "access"]

say = Phrases(__file__)


class Unreadable(BaseModel):
    path: str
    cause: Cause
    detail: str

    @classmethod
    def of(cls, path: str, error: OSError | UnicodeDecodeError) -> Self:
        cause: Cause = "encoding"
        if isinstance(error, OSError):
            cause = "size" if error.errno == errno.EFBIG else "access"
        return cls(path=shown(path), cause=cause, detail=say("en", cause))
