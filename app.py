import streamlit as st

from pestvision import ui
from pestvision.reports import season
from pestvision.store.fields import list_fields
from pestvision.store.gallery import photo_ids
from pestvision.store.selection import PhotoFilter
from pestvision.ui import choices
from pestvision.ui.photos.undated import undated_notice
from pestvision.ui.serving import server
from pestvision.ui.week import overview
from pestvision.ui.week.decisions import field_decisions
from pestvision.ui.week.downloads import export_menu, grower_report_buttons, report_buttons


def page() -> None:
    store = ui.start_page("Overview")
    weeks = season.weeks(store)
    if not weeks:
        overview.loose_ends(store, None)
        if photo_ids(store, PhotoFilter(), limit=1) or len(list_fields(store, boundaries=False)):
            export_menu(store, None)
        overview.first_steps()
        st.stop()

    fields = list_fields(store, boundaries=False)
    with choices.choice_row():
        grower = choices.choose_grower(fields)
        fields = choices.of_grower(fields, grower)
        field_id = choices.choose_field(fields, every=True)
        if grower:
            weeks = season.weeks(store, field_ids=fields["id"].tolist()) or weeks
        week = choices.choose_week(weeks)
        name = choices.names_by_id(fields).get(field_id, "")
        if field_id != choices.ALL_FIELDS:
            report_buttons(store, field_id, name, week)
        else:
            grower_report_buttons(store, fields, week)
            export_menu(store, grower)

    ui.start_at_top(field_id)
    if field_id == choices.ALL_FIELDS:
        overview.tomorrows_list(store, week, grower, is_latest=week == weeks[-1])
        overview.loose_ends(store, week)
    else:
        back = {"field": choices.ALL_FIELDS}
        st.button("All fields", icon=":material/arrow_back:", type="tertiary", on_click=choices.remember, kwargs=back)
        undated_notice(store, PhotoFilter(field_id=field_id))
        field_decisions(store, field_id, name, week)


if __name__ == "__main__":
    page()
else:
    # `streamlit run` finds this line, and imports the file for its server before it answers any request.
    app = st.App(__file__, **server.for_streamlit_run())
