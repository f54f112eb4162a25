"""What a sticky card or trap caught since it was last read."""

import numpy as np
import pandas as pd

from pestvision import knowledge
from pestvision.scouting.units import CATCHING

WEEK = 7
_CARD = ["field_id", "station_id", "unit", "card_set_on", "taxon", "life_stage"]
_READING = ["field_id", "station_id", "unit", "targeted", "date", "taxon"]


def counted_once(counts: pd.DataFrame) -> pd.DataFrame:
    """Where a card was both typed and photographed, the typed count stands for each taxon that it names,
    and for their groups.

    Readings of one station and day are of one card, unless their set dates differ. A tally with no set date takes
    that of the photo.
    """
    cards = counts[counts["unit"].isin(CATCHING) & (counts["station_id"] > 0)]
    typed, photographed = (
        cards[(cards["source"] == "tally") & (cards["counted"] > 0)],
        cards[cards["source"] == "photo"],
    )
    if typed.empty or photographed.empty:
        return counts
    # Of two cards photographed, the older is the one with a catch to type.
    oldest = photographed.groupby(_READING[:-1])["card_set_on"].min()
    set_on = typed["card_set_on"].fillna(typed[_READING].join(oldest, on=_READING[:-1])["card_set_on"])
    groups = typed["taxon"].map({taxon: list(knowledge.lineage(taxon)) for taxon in typed["taxon"].unique()})
    named = typed[_READING].assign(typed_set_on=set_on, taxon=groups).explode("taxon").astype({"taxon": str})
    both = photographed.reset_index(names="row").merge(named, on=_READING)
    same = both["card_set_on"].isna() | (both["card_set_on"] == both["typed_set_on"])
    return counts.assign(card_set_on=counts["card_set_on"].fillna(set_on)).drop(both["row"][same].unique())


def with_new_catch(counts: pd.DataFrame) -> pd.DataFrame:
    """Adds `new` (animals not counted before), `days` (of catching; NaN on plants) and `fell`.

    A card is known by its field, station and the date it was set. Without that date each reading is of a fresh card,
    out since the station's last reading or for a week, whichever is shorter. A total that fell is no catch of zero:
    the card was changed or miscounted, and the reading is left out. The next one is compared with the last good one.
    """
    counts = counts.assign(new=counts["count"], days=np.nan, fell=False)
    cards = counts[
        counts["unit"].isin(CATCHING) & counts["date"].notna() & (counts["counted"] + counts["uncounted"] > 0)
    ]
    if cards.empty:
        return counts
    by_reading = cards.groupby([*_CARD, "date"], dropna=False)
    readings = by_reading[["count", "counted", "uncounted"]].sum().reset_index()
    readings["each"] = readings["count"] / (readings["counted"] + readings["uncounted"])
    card, reused = readings.groupby(_CARD, dropna=False).ngroup(), readings["card_set_on"].notna()
    good = ~reused | (readings["each"] == readings["each"].groupby(card).cummax())
    before = readings[["date", "each"]].where(good).groupby(card).ffill().groupby(card).shift()

    since = before["date"].fillna(readings["card_set_on"])
    days = (readings["date"] - since).dt.days.clip(lower=1)
    days = days.where(reused, days.where(readings["station_id"] > 0).clip(upper=WEEK).fillna(WEEK))
    earlier = before["each"].where(reused).fillna(0)
    new_share = (1 - earlier / readings["each"]).where(readings["each"] > earlier, 0)

    reading = by_reading.ngroup().to_numpy()
    counts.loc[cards.index, "new"] = (cards["count"] * new_share.to_numpy()[reading]).round(6)
    counts.loc[cards.index, "days"] = days.to_numpy()[reading]
    counts.loc[cards.index, "fell"] = (readings["each"] < earlier).to_numpy()[reading]
    return counts
