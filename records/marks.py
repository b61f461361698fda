"""Small things that Dig remembers, each either so or not."""

from records.database import Database


def has(db: Database, name: str) -> bool:
    return db.row("SELECT 1 FROM marks WHERE name = ?", name) is not None


def put(db: Database, name: str, present: bool = True) -> bool:
    """Return whether that is news. If it is not, nothing is written."""
    if has(db, name) == present:
        return False
    db.run("INSERT OR IGNORE INTO marks VALUES (?)" if present else "DELETE FROM marks WHERE name = ?", name)
    return True
