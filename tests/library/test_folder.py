"""The shared folder is the user's."""

import json
import os
import shutil
import unicodedata

import psutil
import pytest

from records.library import shelf
from tests.harness import eventually


@pytest.fixture
def job(office):
    job = office.research(report="## Sky\n\nIt will be sunny [Q1].\n\n## Wind\n\nNobody says.")
    assert len(office.search("sunny")) == 1
    return job


@pytest.fixture
def folder(office, job):
    return office.share / job["folder"]


def read(office, name, **query):
    return office.http.get(f"/v1/jobs/{name}/report", params=query)


def test_an_edit_is_found_read_marked_and_left_alone(office, job, folder):
    edited = (folder / "report.md").read_text().replace("Nobody says", "A zephyr") + "\nBring a kite.\n"
    (folder / "report.md").write_text(edited)
    (hit,) = office.search("zephyr kite")
    assert (hit["id"], hit["edited"], hit["checked"]) == (job["id"], True, True)
    assert office.search("nobody") == []
    answer = read(office, job["id"])
    assert (answer.text, answer.headers["x-dig-edited"]) == (edited, "true")
    assert (folder / "report.md").read_text() == edited


def test_an_edit_that_keeps_the_size_and_the_date_is_found(office, folder):
    file = folder / "report.md"
    before = file.stat()
    file.write_text(file.read_text().replace("Nobody", "Zephyr"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(office.search("zephyr")) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_windows_saved_again_unchanged_is_not_edited(office, job, folder, encoding):
    text = (folder / "report.md").read_text()
    (folder / "report.md").write_text(text, encoding, newline="\r\n")
    assert read(office, job["id"]).text == text
    assert not office.search("sunny")[0]["edited"]


@pytest.mark.parametrize("place", ["renamed", "2026/trips/inbox", unicodedata.normalize("NFD", "旅行/ガイド")])
def test_a_moved_folder_is_followed(office, job, folder, place):
    (office.share / place).parent.mkdir(parents=True, exist_ok=True)
    folder.rename(office.share / place)
    assert "sunny" in read(office, job["id"]).text
    assert [(hit["id"], hit["folder"]) for hit in office.search("sunny")] == [(job["id"], place)]
    assert office.job(job["id"])["folder"] == place


def test_a_renamed_report_file_is_still_the_jobs_report(office, job, folder):
    (folder / "report.md").rename(folder / "weekend.md")
    (folder / "mine.md").write_text("Bring a kite.")
    assert read(office, job["id"]).headers["x-dig-checked"] == "true"
    assert [hit["id"] for hit in office.search("sunny")] == [job["id"]]
    assert not office.search("kite")[0]["checked"]


def test_a_copy_is_found_and_read_apart_from_its_original(office, job, folder):
    copy = shutil.copytree(folder, office.share / "a copy")
    (copy / "report.md").write_text("# Mine\n\nA zephyr.")
    assert "zephyr" in read(office, office.search("zephyr")[0]["id"]).text
    assert "sunny" in read(office, job["id"]).text


def test_a_deleted_report_is_gone_and_comes_back_from_the_recycle_bin(office, job, folder):
    (office.share / "#recycle").mkdir()
    binned = folder.rename(office.share / "#recycle" / folder.name)
    assert (read(office, job["id"]).status_code, office.search("sunny")) == (410, [])
    binned.rename(folder)
    assert (read(office, job["id"]).status_code, len(office.search("sunny"))) == (200, 1)


def test_a_share_that_is_not_mounted_is_not_taken_for_a_deletion(office, job):
    office.share.rename(office.share.with_name("away"))
    office.share.mkdir()
    assert read(office, job["id"]).status_code == 503
    assert len(office.search("sunny")) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_note_of_the_users_own_is_found_and_marked_unchecked(office, encoding):
    (office.share / "メモ.MD").write_text("---\ntags: x\n---\n# 蓄電池\n\n価格を比べた。\n", encoding, newline="\r\n")
    (hit,) = office.search("価格")
    assert (hit["title"], hit["snippet"], hit["job"], hit["checked"]) == ("蓄電池", "価格を比べた。", None, False)
    assert read(office, hit["id"]).headers["x-dig-checked"] == "false"


def test_a_note_without_a_heading_goes_by_its_name_even_one_that_is_not_utf8(office):
    (office.share / "kites.md").write_text("Run this:\n\n```\n# a comment\n```")
    (office.share / os.fsdecode("凧.md".encode("cp932"))).write_text("A zephyr.")
    assert office.search("kites")[0]["title"] == "kites"
    assert read(office, office.search("zephyr")[0]["id"]).text == "A zephyr."


def test_a_report_with_a_damaged_manifest_is_an_unchecked_note(office, job, folder):
    (folder / "job.json").write_text("{")
    assert not office.search("sunny")[0]["checked"]
    assert read(office, job["id"]).headers["x-dig-checked"] == "false"


@pytest.mark.parametrize(
    "change",
    [
        {"reason": "approval"},
        {"reason": "answer"},
        {"state": "running"},
        {"agent": None},
        {"finished_at": "0001-01-01T00:00:00+14:00"},
    ],
    ids=str,
)
def test_a_manifest_that_dig_cannot_have_written_makes_a_note_and_no_job(office, folder, change):
    manifest = json.loads((folder / "job.json").read_text())
    manifest["job"] |= {"id": "abcd2345"} | change
    (folder / "job.json").write_text(json.dumps(manifest))
    (hit,) = office.search("sunny")
    assert (hit["job"], office.http.get(f"/reports/{hit['id']}").status_code) == (None, 200)
    assert office.http.post("/v1/jobs/abcd2345/approve").status_code == 404


def test_a_job_is_restored_to_its_own_folder_and_not_a_backup_and_despite_an_edited_trace(office, job, folder):
    event = {"id": 1, "at": job["created_at"], "kind": "saved", "data": {"source": "S1", "title": "No address"}}
    (folder / "trace.jsonl").write_text(json.dumps(event))
    (folder / "job.json").write_text((folder / "job.json").read_text().replace(f'"{job["id"]}"', '"abcd2345"'))
    shutil.copytree(folder, office.share / "backup" / folder.name)
    office.search()
    assert office.job("abcd2345")["folder"] == job["folder"]
    assert "Saved S1: No address" in office.http.get("/jobs/abcd2345").text


@pytest.mark.parametrize(
    ("content", "advice", "in_japanese"),
    [("蓄電池の価格".encode("cp932"), "Save it as UTF-8", "UTF-8 で保存"), (b"a " * 5_000_001, "Split it", "分割")],
    ids=["Shift_JIS", "too large"],
)
def test_a_note_that_cannot_be_read_is_named_with_the_remedy_until_mended(office, caplog, content, advice, in_japanese):
    (office.share / "メモ.md").write_bytes(content)
    found = office.http.get("/v1/reports").json()
    assert (found["reports"], [file["path"] for file in found["unreadable"]]) == ([], ["メモ.md"])
    assert advice in found["unreadable"][0]["detail"]
    assert in_japanese in office.http.get("/library?q=価格&lang=ja").text
    assert caplog.text.count(advice) == 1

    (office.share / "メモ.md").write_text("蓄電池の価格")
    found = office.http.get("/v1/reports?q=価格").json()
    assert (found["reports"][0]["snippet"], found["unreadable"]) == ("蓄電池の価格", [])


def test_a_report_saved_as_shift_jis_is_neither_garbled_nor_called_deleted(office, job, folder):
    (folder / "report.md").write_bytes("# 天気".encode("cp932"))
    folder.rename(office.share / "moved")
    answer = read(office, job["id"])
    assert (answer.status_code, "Save it as UTF-8" in answer.json()["detail"]) == (409, True)


def test_litter_and_the_inbox_are_not_in_the_library(office):
    for name in ["@eaDir/a.md", "#recycle/a.md", "#snapshot/a.md", "._a.md", ".trash/a.md", "~$a.md", "inbox/a.md"]:
        (office.share / name).parent.mkdir(exist_ok=True)
        (office.share / name).write_text("litter")
    os.mkfifo(office.share / "pipe.md")
    assert office.search() == []


def test_no_link_leads_outside_the_folder(office, job, folder, tmp_path):
    outside = shutil.copytree(folder, tmp_path / "outside")
    (outside / "report.md").write_text("private")
    (office.share / "file.md").symlink_to(outside / "report.md")
    (office.share / "loop").symlink_to(office.share)
    (folder / "report.md").unlink()
    (folder / "report.md").symlink_to(outside / "report.md")
    assert (read(office, job["id"]).status_code, office.search()) == (410, [])
    shutil.rmtree(folder)
    folder.symlink_to(outside)
    assert (read(office, job["id"]).status_code, office.search()) == (410, [])


def test_a_section_comes_with_its_own_quotes_only(office, job):
    assert "3. Sky" in read(office, job["id"], outline=True).text
    assert "[^Q1]: **Saturday" in read(office, job["id"], section="sky").text
    assert read(office, job["id"], section="4").text == "## Wind\n\nNobody says.\n"
    assert read(office, job["id"], section="tides").status_code == 404


def test_a_large_library_that_no_watcher_sees_is_looked_at_again_after_a_search(office, monkeypatch):
    for number in range(shelf.FEW):
        (office.share / f"{number}.md").write_text("word")
    office.search()
    (office.share / "new.md").write_text("zephyr")
    assert office.search("zephyr") == []
    monkeypatch.setattr(shelf, "STALE_SECONDS", 0.5)
    assert eventually(lambda: office.search("zephyr"))[0]["title"] == "new"


def test_a_new_start_reads_no_document_again(office):
    for number in range(5):
        (office.share / f"{number}.md").write_text("word " * 100_000)
    office.search()
    before = psutil.Process().io_counters().read_chars
    shelf.Library(office.settings, office.db).refresh()
    assert psutil.Process().io_counters().read_chars - before < 500_000
