from pestvision import ui
from pestvision.reports import season
from pestvision.store.fields import list_fields
from pestvision.store.selection import PhotoFilter
from pestvision.ui.choices import choice_row, choose_grower, choose_section, of_grower
from pestvision.ui.maps.placing import place_photos, unplaced_notice
from pestvision.ui.photos.undated import undated_notice
from pestvision.ui.week.photo_map import photo_map
from pestvision.ui.week.pressure_map import pressure_map

store = ui.start_page("Map")
fields = list_fields(store)
weeks = season.weeks(store)

with choice_row():
    section = choose_section("map_section", ["Pressure", "Photos", "Place photos"], "Pressure" if weeks else "Photos")
    grower = choose_grower(fields)
others = fields.loc[fields["grower"] != grower, "id"] if grower else ()
photos = PhotoFilter(not_in_fields=tuple(others))
fields = of_grower(fields, grower)
if section == "Place photos":
    place_photos(store, fields, photos)
else:
    if section == "Pressure":
        pressure_map(store, fields, weeks, grower)
    else:
        photo_map(store, fields, grower)
    unplaced_notice(store, photos)
    undated_notice(store, photos)
