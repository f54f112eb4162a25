from contextlib import closing
from datetime import date

import pytest
from sqlalchemy import text

from pestvision.importing.answers import Unanswered
from pestvision.reports.tallies import import_tallies, import_treatments
from pestvision.scouting.tally import Tally
from pestvision.store.database import Store
from pestvision.store.farm import trash
from pestvision.store.farm.seasons import list_seasons
from pestvision.store.farm.stations import list_stations, rename_station
from pestvision.store.farm.tallies import add_tallies, list_tallies
from pestvision.store.farm.treatments import list_treatments
from pestvision.store.farm.visits import list_visits
from pestvision.store.fields import add_field, find_field, list_fields, update_field
from pestvision.store.imports.history import list_imports
from pestvision.store.imports.undo import take_back
from pestvision.store.storage.engines import DATABASE_FILE, sqlite_engine
from pestvision.store.storage.revisions import migrate


def sheet(counts, day="2025-06-01", field="North"):
    return "".join(f"{day},{field},{stop},aphid,{count},leaf,10,Leek,BBCH 14\n" for stop, count in enumerate(counts, 1))


def bring(store, rows, name="tallies.csv", **answers):
    header = "date,field,station,taxon,count,unit,units,crop,stage\n"
    return import_tallies(store, name, (header + (rows if isinstance(rows, str) else sheet(rows))).encode(), **answers)


def figures(done):
    return done.added, done.updated, done.unchanged, done.removed


def stored(store):
    return sorted(list_tallies(store)["count"])


def everything(store):
    return (
        sorted(map(tuple, list_tallies(store)[["date", "field", "station", "count"]].to_numpy())),
        list_fields(store)["name"].tolist(),
        list_stations(store)["name"].tolist(),
        list_visits(store)["date"].tolist(),
        [season.crop for season in list_seasons(store)],
    )


def test_the_same_rows_add_nothing_and_a_grown_sheet_only_its_new_ones(store):
    assert figures(bring(store, [0, 0, 5])) == (3, 0, 0, 0)
    assert figures(bring(store, [0, 0, 5], "copy.csv")) == (0, 0, 3, 0) and len(list_imports(store)) == 1
    assert figures(bring(store, sheet([0, 0, 5, 2]) + sheet([7], "2025-06-08"))) == (2, 0, 3, 0)
    assert figures(bring(store, sheet([1, 6], "2025-06-15"))) == (2, 0, 0, 0)


CORRECTIONS = {
    "a number": (sheet([3, 5, 8]), (0, 1, 2, 0)),
    "a row that was taken out": (sheet([3, 50]), (0, 0, 2, 1)),
    "the date": (sheet([3, 50, 8], "2025-07-01"), (0, 3, 0, 0)),
    "the field": (sheet([3, 50, 8], field="North 40"), (0, 3, 0, 0)),
    "a taxon": (sheet([3, 50, 8]).replace("aphid", "thrips"), (0, 3, 0, 0)),
}


@pytest.mark.parametrize("kind", CORRECTIONS)
def test_a_correction_asks_then_replaces_and_can_be_taken_back(store, kind):
    rows, expected = CORRECTIONS[kind]
    bring(store, [3, 50, 8])
    before = everything(store)
    with pytest.raises(Unanswered, match=r"(?s)^new\.csv: nothing was imported.*tallies\.csv.*--replace.*--add"):
        bring(store, rows, "new.csv")
    assert everything(store) == before
    done = bring(store, rows, replace=True)
    assert figures(done) == expected and len(stored(store)) == rows.count("\n")
    assert len(list_fields(store)) == len(list_visits(store)) == 1
    take_back(store, done.import_id)
    assert everything(store) == before


def test_a_second_scouts_file_of_the_same_name_deletes_nothing(store):
    bring(store, [0, 4, 7])
    with pytest.raises(Unanswered):
        bring(store, [0, 2, 9])
    for _ in range(2):
        bring(store, [0, 2, 9], replace=False)
        assert stored(store) == [0, 0, 2, 4, 7, 9]
    assert figures(bring(store, [0, 2, 9])) == (0, 0, 3, 0)
    assert figures(bring(store, [0, 2, 8], replace=True)) == (0, 1, 2, 0) and stored(store) == [0, 0, 2, 4, 7, 8]


def test_named_scouts_and_other_taxa_do_not_overlap(store):
    for scout, taxon in (("Anna", "aphids"), ("Ben", "aphids"), ("ben", "aphids"), ("Ben", "thrips")):
        import_tallies(store, "a.csv", f"date,field,scout,{taxon},leaves\n2025-06-01,North,{scout},0,10".encode())
    assert stored(store) == [0, 0, 0]


def test_correcting_one_visit_leaves_the_other_weeks(store):
    bring(store, sheet([3, 50]) + sheet([4, 6], "2025-06-08") + sheet([1, 2], "2025-06-15"))
    assert figures(bring(store, sheet([4, 7], "2025-06-08"), replace=True)) == (0, 1, 1, 0)
    assert stored(store) == [1, 2, 3, 4, 7, 50]


def test_a_typed_row_does_not_count_again(store):
    add_tallies(store, [Tally(date(2025, 6, 1), "North", "1", "aphid", 3, "leaf", 10)])
    done = bring(store, [3, 5])
    assert figures(done) == (1, 0, 1, 0)
    take_back(store, done.import_id)
    with pytest.raises(Unanswered, match="typed by hand"):
        bring(store, [4, 5])
    assert figures(bring(store, sheet([4, 5]) + sheet([9], "2025-06-08"), overlap="keep")) == (1, 0, 0, 0)
    assert stored(store) == [3, 9]


def test_a_sheet_still_finds_a_field_and_a_station_that_were_renamed(store):
    bring(store, [3])
    update_field(store, find_field(store, "North"), name="North 40")
    rename_station(store, list_stations(store)["id"][0], "Gate")
    assert figures(bring(store, sheet([3]) + sheet([6], "2025-06-08"))) == (1, 0, 1, 0)
    assert everything(store)[1:3] == (["North 40"], ["Gate"])


def test_a_station_without_a_position_takes_the_sheets(store):
    bring(store, [3])
    done = import_tallies(store, "a.csv", b"date,field,trap,lat,lon,thrips\n2025-06-08,North,1,52.5,5.25,4")
    assert list_stations(store)["latitude"].tolist() == [52.5]
    take_back(store, done.import_id)
    assert list_stations(store)["latitude"].isna().all()


def test_a_row_deleted_by_hand_stays_deleted_but_a_deleted_field_starts_afresh(store):
    bring(store, [3, 50])
    trash.delete(store, "tally", list_tallies(store)["id"][0])
    assert "stay deleted: 1" in bring(store, [3, 50]).notes[0] and stored(store) == [3]
    trash.delete(store, "field", find_field(store, "North"))
    assert figures(bring(store, [3, 50])) == (2, 0, 0, 0)


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)])
def test_versions_can_be_taken_back_in_any_order(store, order):
    versions = [[3, 50], [3, 5, 7], [3, 6, 7]]
    made, left = [bring(store, counts, replace=True).import_id for counts in versions], [0, 1, 2]
    for version in order:
        take_back(store, made[version])
        left.remove(version)
        assert stored(store) == (sorted(versions[left[-1]]) if left else [])
    assert everything(store) == ([], [], [], [], [])


def test_meanings_are_remembered_by_the_headings_until_the_import_is_taken_back(store):
    def week(day, **answers):
        return import_tallies(store, "a.csv", f"Date,Field,C7\n{day},A,{day[-1]}".encode(), **answers)

    made = [week("2025-06-01", meanings={"C7": "ladybird"}, unit="card"), week("2025-06-08")]
    assert "C7=ladybird" in made[1].notes[0] and set(list_tallies(store)["taxon"]) == {"ladybird"}
    for done in made:
        take_back(store, done.import_id)
    with pytest.raises(Unanswered):
        week("2025-06-15")


def test_a_field_that_two_growers_have_needs_its_grower(store):
    for grower in ("Demo, Home", "Demo, River"):
        add_field(store, "North", grower=grower)
    with pytest.raises(Unanswered, match="--grower"):
        bring(store, [3])
    bring(store, [3], grower="River")
    assert list_tallies(store)["grower"].tolist() == ["Demo, River"]


def test_treatments_go_in_by_the_same_reader(store):
    log = "Spray log\nDate applied;Field;Type;Product;Pest;Rate (l/ha)\n15.06.2025;North;Insecticide;Soap;Aphids;1,5\n"
    done = import_treatments(store, "log.csv", log.encode())
    [row] = list_treatments(store)[["date", "kind", "product", "taxon", "rate"]].to_numpy().tolist()
    assert row == [date(2025, 6, 15), "spray", "Soap", "aphid", "1,5 l/ha"]
    assert figures(import_treatments(store, "log.csv", log.encode())) == (0, 0, 1, 0)
    with pytest.raises(Unanswered, match="--replace"):
        import_treatments(store, "log.csv", log.replace("15.06", "16.06").encode())
    with pytest.raises(Unanswered, match="--kind"):
        import_treatments(store, "log.csv", b"date,field,taxon\n2025-06-20,North,Orius")
    take_back(store, done.import_id)
    assert list_treatments(store).empty


def test_the_files_of_version_0_1_become_imports(home):
    home.mkdir()
    with closing(Store(home, sqlite_engine(home / DATABASE_FILE))) as old, old.write() as connection:
        migrate(connection, "0002")
        connection.execute(text("INSERT INTO fields (name) VALUES ('North')"))
        for count, file, key, deleted in ((3, "a.csv", "k", 0), (50, "a.csv", None, 1), (8, None, None, 0)):
            insert = text(
                "INSERT INTO tallies (field_id, day, taxon, count, unit, units, targeted, file, row_key, deleted) "
                "VALUES (1, '2025-06-01', 'aphid', :count, 'leaf', 10, 0, :file, :key, :deleted)"
            )
            connection.execute(insert, {"count": count, "file": file, "key": key, "deleted": deleted})
    with closing(Store.open()) as store:
        [made] = list_imports(store)
        assert (made.file, made.added, stored(store)) == ("a.csv", 1, [3, 8])
        assert figures(import_tallies(store, "b.csv", b"date,field,aphids,leaves\n2025-06-01,North,3,10"))[2] == 1
        take_back(store, made.id)
        assert stored(store) == [8]


def test_old_sheets_one_after_another_leave_todays_crop_alone(store):
    add_field(store, "North", "Maize")
    for day in ("2025-06-01", "2025-06-08"):
        bring(store, sheet([int(day[-1])], day))
    assert list_fields(store)["crop"].tolist() == ["Maize"]


def test_counts_that_a_correction_moves_to_another_field_take_their_crop_along(store):
    north = add_field(store, "North")
    bring(store, [3, 50, 8])
    done = bring(store, sheet([3, 50, 8], field="South"), replace=True)
    assert list_seasons(store, north) == []
    take_back(store, done.import_id)
    assert [season.crop for season in list_seasons(store, north)] == ["Leek"]
