import pytest

from pestvision import knowledge
from pestvision.knowledge import tables
from pestvision.knowledge.tables import shipped_rows
from pestvision.records import InputError


def pairs():
    return {(link.enemy, link.pest): link for link in knowledge.links()}


def test_each_link_joins_an_enemy_to_a_pest_once_with_a_stage():
    taxa = knowledge.taxa()
    assert len(pairs()) == len(shipped_rows("links"))
    for link in knowledge.links():
        assert taxa[link.enemy].role in ("enemy", "mixed")
        assert taxa[link.pest].role == "pest"
        assert link.stage


def test_whatever_is_checked_can_be_looked_up_and_no_source_is_left_over():
    cited = [*knowledge.links(), *knowledge.guards(), *knowledge.thresholds(), *knowledge.enemy_rules()]
    assert all(item.url.startswith("http") for item in cited if item.checked)
    assert {item.source for item in cited} == {source["title"] for source in shipped_rows("sources")}


def test_a_slip_in_a_shipped_row_is_named(monkeypatch, tmp_path):
    with pytest.raises(ValueError, match=r"no id 'typo'.*pea_midge"):
        tables.citation({"pests": "pea_midge", "source": "typo"})
    monkeypatch.setattr(tables, "SHIPPED", tmp_path)
    (tmp_path / "slips.csv").write_text("pests,note\npea_midge,Adults, at dusk\n")
    with pytest.raises(ValueError, match=r"slips\.csv has 2 columns.*3 cells: pea_midge"):
        shipped_rows("slips")


def test_links_that_are_often_claimed_but_unsupported_stay_out():
    assert ("trichogramma", "thrips") not in pairs()
    assert not [pair for pair in pairs() if pair[0] in ("ant", "mantis", "bee")]
    assert {link.prey_stage for link in knowledge.links() if link.enemy == "trichogramma"} == {"eggs"}
    assert pairs()["hoverfly", "aphid"].stage.startswith("larvae")


@pytest.mark.parametrize(
    ("enemy", "pest", "some_species_only"),
    [
        ("ladybird", "greenbug", False),
        ("seven_spot_ladybird", "soybean_aphid", False),
        ("orius_laevigatus", "western_flower_thrips", False),
        ("encarsia_formosa", "greenhouse_whitefly", False),
        ("phytoseiulus_persimilis", "spider_mite", True),
    ],
)
def test_a_link_reaches_kinds_and_groups(enemy, pest, some_species_only):
    (link,) = knowledge.links_among([pest, enemy])
    assert (link.enemy, link.pest, link.some_species_only) == (enemy, pest, some_species_only)


@pytest.mark.parametrize(
    "pair",
    [
        ("stethorus", "aphid"),
        ("mealybug_destroyer", "greenbug"),
        ("phytoseiulus_persimilis", "thrips"),
        ("phytoseiulus_persimilis", "european_red_mite"),
        ("encarsia_formosa", "aphid"),
        ("cotesia", "whitefly"),
        ("ladybird", "beetle"),
    ],
)
def test_a_specialist_never_gains_the_prey_of_its_group(pair):
    assert knowledge.links_among(pair) == []


def test_a_users_link_adds_to_what_a_shipped_enemy_has_from_its_group():
    knowledge.add_link("seven_spot_ladybird", "thrips")
    assert {link.pest for link in knowledge.links_among(["seven_spot_ladybird", "thrips", "aphid"])} == {
        "thrips",
        "aphid",
    }


def test_an_enemys_prey_is_its_own_or_its_whole_groups():
    assert [link.pest for link in knowledge.prey_of("seven_spot_ladybird")] == ["aphid"]
    assert [link.pest for link in knowledge.prey_of("stethorus")] == ["spider_mite"]


def test_each_rule_rests_on_a_link():
    assert {(rule.enemy, rule.pest) for rule in knowledge.enemy_rules()} <= set(pairs())


def test_a_users_link_is_never_shown_as_checked_and_can_be_removed():
    knowledge.add_link("earwig", "slug", "adults", source="Seen in\nour beans")
    knowledge.add_link("earwig", "slug", "nymphs", source="Seen in\nour beans")
    link = pairs()["earwig", "slug"]
    assert (link.stage, link.source, link.checked, link.own) == ("nymphs", "Seen in\nour beans", False, True)
    knowledge.remove_link("earwig", "slug")
    assert ("earwig", "slug") not in pairs()


def test_a_shipped_link_keeps_its_source():
    before = pairs()["ladybird", "aphid"]
    assert knowledge.add_link("ladybird", "aphid", source="Mine") == before
    knowledge.remove_link("ladybird", "aphid")
    assert pairs()["ladybird", "aphid"] == before


@pytest.mark.parametrize(
    ("enemy", "pest", "cause"),
    [("dragon", "aphid", "not a known"), ("aphid", "thrips", "natural enemy"), ("spider", "bee", "as a pest")],
)
def test_a_link_between_the_wrong_roles_is_refused(enemy, pest, cause):
    with pytest.raises(InputError, match=cause):
        knowledge.add_link(enemy, pest)


def test_a_users_link_lapses_when_the_enemy_turns_out_to_be_a_pest():
    knowledge.add_taxon("campylomma", role="enemy")
    knowledge.add_link("campylomma", "whitefly")
    knowledge.add_taxon("campylomma", role="pest")
    assert ("campylomma", "whitefly") not in pairs()
