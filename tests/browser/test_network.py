from contextlib import closing

from playwright.sync_api import expect

from pestvision.store import accounts
from pestvision.store.database import Store
from tests.browser.served import go_to, serve
from tests.store.builders import add_analysed, jpeg


def test_a_scout_signs_in_on_a_phone_from_a_deep_link_to_a_fresh_server(page, home):
    accounts.set_password("scout", "aphids on the beans")
    with closing(Store.open()) as store:
        photo = add_analysed(store, {"aphid": 2})
    page.set_viewport_size({"width": 390, "height": 844})

    with serve(home, "--network", "--address=127.0.0.1", "--no-worker") as dashboard:
        assert page.goto(f"{dashboard.url}/Photos?photo={photo}").status == 401
        page.get_by_label("Name").fill("scout")
        page.get_by_label("Password").fill("aphids on the beans")
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("Pest · 2 counted")).to_be_visible()
        picture = page.locator(".stage img").first.evaluate("image => image.src")
        assert page.request.get(picture).headers["content-type"] == "image/jpeg"

        page.get_by_test_id("stExpandSidebarButton").click()
        go_to(page, "Upload")
        expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
        page.locator("input[type=file]").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": jpeg()})
        expect(page.get_by_text("1 photo added")).to_be_visible()

        second_tab = page.context.new_page()
        second_tab.goto(f"{dashboard.url}/Photos?photo={photo}")
        expect(second_tab.get_by_text("Pest · 2 counted")).to_be_visible()
        page.get_by_test_id("stExpandSidebarButton").click()
        page.get_by_role("link", name="Sign out").click()
        expect(second_tab.get_by_text("You have been signed out.")).to_be_visible()
        expect(second_tab.get_by_text("Pest · 2 counted")).to_be_hidden()
        expect(page.get_by_label("Password")).to_be_visible()
        assert page.request.get(picture).status == 401
