from datetime import date, timedelta
from math import nan

import pytest

from pestvision.figures.trends import trend_figure
from pestvision.records import InputError
from pestvision.reports.trends import FieldTrends
from pestvision.scouting.tally import Tally
from pestvision.scouting.visit import Treatment, Visit
from pestvision.store.farm.tallies import add_tallies
from pestvision.store.farm.visits import save_visit
from pestvision.store.fields import add_field
from tests.store.builders import add_analysed
from tests.store.farm_builders import add_treatments, june


def week(number):
    return date(2026, 6, 2) + timedelta(weeks=number)


@pytest.fixture
def paddy(store):
    """Counted in weeks 0, 1 and 3, with a threshold that rises at week 3."""
    field_id = add_field(store, "Paddy", "rice")
    save_visit(store, Visit(week(0), "Paddy", stage="tillering"))
    save_visit(store, Visit(week(3), "Paddy", stage="booting"))
    counted = [("planthopper", "hill", 0, 0), ("planthopper", "hill", 1, 50), ("planthopper", "hill", 3, 200)]
    counted += [
        ("spider", "hill", 1, 5),
        ("spider", "sweep", 1, 30),
        ("dragonfly", "sweep", 3, 2),
        ("orius", "hill", 1, 9),
    ]
    add_tallies(store, [Tally(week(at), "Paddy", None, taxon, count, unit, 10) for taxon, unit, at, count in counted])
    add_treatments(store, [Treatment(week(2), "Paddy", "spray", "<b>%{x}</b> $1$")])
    return field_id


def lines(trend):
    return {trace.name: trace for trace in trend_figure(trend).data}


def test_an_unvisited_week_is_a_gap_and_the_threshold_follows_the_stage(store, paddy):
    drawn = lines(FieldTrends(store, paddy).of("planthopper", "hill"))
    assert list(drawn["Planthoppers, with 95% interval"].y) == pytest.approx([0, 5, nan, 20], nan_ok=True)
    assert drawn["Planthoppers, with 95% interval"].error_y.array[0] > 0
    assert list(drawn["Threshold"].y) == [10] * 6 + [15] * 2


def test_a_count_is_drawn_on_its_day_and_so_before_the_next_days_spray(store, paddy):
    add_treatments(store, [Treatment(week(3) + timedelta(days=1), "Paddy", "spray", "Soap")])
    trend = FieldTrends(store, paddy).of("planthopper", "hill")
    assert trend.visits.index[-1].date() == week(3) < trend.events["date"].iloc[-1]


def test_only_the_pests_own_enemies_are_drawn_each_on_one_named_unit(store, paddy):
    enemies = FieldTrends(store, paddy).of("planthopper", "hill").enemies
    assert {label: weeks["mean"].max() for label, weeks in enemies.items()} == {
        "Spiders per hill": 0.5,
        "Dragonflies and damselflies per sweep": 0.2,
    }


def test_a_past_week_knows_nothing_of_later_ones(store, paddy):
    trend = FieldTrends(store, paddy, until="2026-W24").of("planthopper", "hill")
    assert (trend.visits["mean"].tolist(), len(trend.events), list(trend.enemies)) == ([0, 5], 0, ["Spiders per hill"])


def test_a_mean_with_uncounted_units_is_marked_as_a_minimum(store):
    field_id = add_field(store, "Cotton", "cotton")
    for count in (3, None):
        add_analysed(store, {"aphid": count}, field_id=field_id, unit="leaf", day=june(1))
    assert list(lines(FieldTrends(store, field_id).of("aphid", "leaf", "count"))["At least this"].y) == [2]


def test_the_log_stays_text(store, paddy):
    spray = lines(FieldTrends(store, paddy).of("planthopper", "hill"))["Spray"]
    assert spray.hovertext == ("16 Jun: &lt;b&gt;&#37;{x}&lt;/b&gt; &#36;1&#36;",)


@pytest.mark.parametrize("measure", [None, "count"])
def test_a_pest_that_was_never_counted_is_a_message(store, paddy, measure):
    with pytest.raises(InputError, match="Aphids"):
        FieldTrends(store, paddy).of("aphid", "leaf", measure)


def test_the_axis_fits_the_means_and_the_threshold_however_wide_the_intervals(store):
    field_id = add_field(store, "Orchard", "apple")
    catches = [(at, trap, catch) for at, catch in enumerate((23, 12, 14)) for trap in "AB"]
    add_tallies(store, [Tally(week(at), "Orchard", trap, "codling_moth", n, "trap", 1) for at, trap, n in catches])
    trend = FieldTrends(store, field_id).of("codling_moth", "trap")
    assert trend.visits["high"].max() > 100 and 23 < trend_figure(trend).layout.yaxis.range[1] < 35


def test_last_year_lies_under_this_one_on_the_same_days_and_is_a_season_of_its_own(store, paddy):
    add_tallies(store, [Tally(week(at - 52), "Paddy", None, "planthopper", 70 * at, "hill", 10) for at in (1, 2)])
    trends = FieldTrends(store, paddy)
    trend = trends.of("planthopper", "hill")
    assert (trend.visits.index[0].date(), [day.date() for day in trend.last_year.index]) == (
        week(0),
        [week(1), week(2)],
    )
    assert list(trend_figure(trend, last_year=True).data[0].y) == [7, 14]
    assert trends.of("planthopper", "hill", spell=trends.spells()[1]).visits["mean"].tolist() == [7, 14]
