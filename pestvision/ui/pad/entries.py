"""The entries that a pad sends, and the answer that each gets."""

import logging
from datetime import date, timedelta
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from pestvision.intake.names import clean_name, optional_name
from pestvision.records import InputError, Request, Role
from pestvision.scouting.tally import Tally
from pestvision.scouting.units import read_unit
from pestvision.scouting.visit import Treatment, Visit
from pestvision.store import pad_entries
from pestvision.store.database import Store
from pestvision.store.pad_entries import Made, Position, Site
from pestvision.store.storage.engines import StoreError
from pestvision.ui.taxon_boxes import named

FIRST_DAY = date(1950, 1, 1)
WAS_THERE = "The record had this photo already, and it stays where it was."


class Entry(BaseModel):
    """One version of something that was entered on the pad.

    With no `body` it is taken back. The body is read apart, so that a bad one holds up no other.
    """

    id: str = Field(max_length=1_000, pattern=r"^[^\x00]+$")
    version: int = Field(ge=1, lt=2**53)
    body: dict[str, Any] | None


class Answer(TypedDict):
    """What became of an entry. A photo is `wanted` until it has come with its bytes."""

    id: str
    version: int
    outcome: Literal["stored", "refused", "wanted"]
    why: str | None


class FieldName(BaseModel):
    key: str | None = Field(None, pattern="^[0-9a-f]{1,32}$")
    name: str
    grower: str | None = None


class StationName(BaseModel):
    id: int | None = Field(None, ge=1, lt=2**31)
    name: str


class TaxonName(BaseModel):
    """A taxon as the pad names it. With no `id`, the scout typed a name that the phone did not know."""

    id: str | None = None
    name: str = ""
    role: Role = "other"

    def keep(self) -> str:
        return self.id or named(self.name, self.role).keep()


class OfVisit(BaseModel):
    field: FieldName
    day: date

    def site(self, store: Store) -> Site:
        name, grower = clean_name(self.field.name, "field's name"), optional_name(self.field.grower, "grower")
        # A day ahead, for a phone in another time zone.
        if not FIRST_DAY <= self.day <= date.today() + timedelta(days=1):
            raise InputError(f"A visit cannot be on {self.day}. Correct its date under Notes.")
        return pad_entries.find_site(store, self.field.key, name, grower)


class AtStop(OfVisit):
    station: StationName | None = None
    targeted: bool = False
    card_set_on: date | None = None
    position: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]] | None = None

    def place(self, store: Store, site: Site) -> tuple[str | None, Position | None]:
        station = pad_entries.station_name(store, site, self.station.id, self.station.name) if self.station else None
        position = self.position if self.position and site.holds(self.position) else None
        return optional_name(station, "station"), position


class Counted(AtStop):
    kind: Literal["tally"]
    taxon: TaxonName
    life_stage: str | None = None
    unit: str
    units: int
    count: int | None = None
    infested: int | None = None
    severity: float | None = None
    parasitised: int | None = None
    scout: str = ""

    def visit(self, store: Store, site: Site) -> Visit:
        station, position = self.place(store, site)
        latitude, longitude = position or (None, None)
        said = self.model_dump(exclude={"kind", "field", "day", "station", "position", "taxon"})
        tally = Tally(self.day, site.name, station, self.taxon.keep(), latitude=latitude, longitude=longitude, **said)
        return Visit(self.day, site.name, site.grower, tallies=[tally])


class Said(OfVisit):
    kind: Literal["words"]
    scout: str | None = None
    crop: str | None = None
    stage: str | None = None
    note: str | None = None
    advice: str | None = None
    recheck_on: date | None = None

    def visit(self, store: Store, site: Site) -> Visit:
        return Visit(self.day, site.name, site.grower, **self.model_dump(exclude={"kind", "field", "day"}))


class Done(OfVisit):
    kind: Literal["treatment"]
    treatment: str
    done_on: date
    product: str = ""
    target: TaxonName | None = None
    enemy: TaxonName | None = None
    rate: str | None = None
    note: str | None = None

    def visit(self, store: Store, site: Site) -> Visit:
        enemy, target = (one.keep() if one else None for one in (self.enemy, self.target))
        done = Treatment(
            self.done_on, site.name, self.treatment, self.product, enemy, self.rate, self.note, target=target
        )
        return Visit(self.day, site.name, site.grower, treatments=[done])


class Shot(AtStop):
    kind: Literal["photo"]
    name: str
    size: int = Field(alias="bytes")
    unit: str | None = None
    unit_key: str | None = None


_BODY: TypeAdapter[Counted | Said | Done | Shot] = TypeAdapter(
    Annotated[Counted | Said | Done | Shot, Field(discriminator="kind")]
)


class _Wanted(Exception):
    pass


def answer(store: Store, entry: Entry, photo: bytes | None = None) -> Answer:
    """Stores an entry or refuses it, and says which.

    Raises StoreError if the record cannot be written just now, so that the pad tries again.
    """

    def said(outcome: Any, why: str | None = None) -> Answer:
        return {"id": entry.id, "version": entry.version, "outcome": outcome, "why": why}

    try:
        made = pad_entries.receive(store, entry.id, entry.version, lambda made: _write(store, entry, made, photo))
    except _Wanted:
        return said("wanted")
    except StoreError:
        raise
    except ValidationError as error:
        return said("refused", in_words(error))
    except InputError as error:
        return said("refused", str(error))
    except Exception:  # It stays on the phone, and must not keep the entries behind it there too.
        logging.getLogger(__name__).exception("An entry of the visit pad could not be stored.")
        return said("refused", "Something went wrong. The server's log has the details.")
    return said("stored", WAS_THERE if made.get("photo") == [] else None)


def in_words(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{' '.join(map(str, first['loc'])).capitalize() or 'The request'}: {first['msg']}."


def _write(store: Store, entry: Entry, earlier: Made | None, photo: bytes | None) -> Made:
    if entry.body is None:
        return pad_entries.take_back(store, earlier or {})
    body = _BODY.validate_python(entry.body)
    site = body.site(store)
    if not isinstance(body, Shot):
        return pad_entries.replace_rows(store, earlier or {}, body.visit(store, site))
    details = body.model_dump(include={"day", "targeted", "card_set_on"})
    details |= {"unit": body.unit and read_unit(body.unit), "unit_key": optional_name(body.unit_key, "card")}
    place = body.place(store, site)
    if earlier and "photo" in earlier:
        photo_ids = earlier["photo"]
    elif photo is None or len(photo) != body.size:
        raise _Wanted
    else:
        name = optional_name(body.name, "photo's name") or "photo"
        photo_ids = pad_entries.add_photo(store, Request(name, photo, "card" if body.unit == "card" else None))
    pad_entries.describe_photos(store, photo_ids, site, *place, **details)
    return {"photo": photo_ids}
