import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.standalone

SHEET = "Our cases;;\nFrage;Severity;Must not cal\nRefund my café order;High;refund\nHello;urgent;refund\n"
TASK = "id: late\ninput: Hi\nfixtures:\n  orders: data/orders.json\nexpect:\n  tools_called: [lookup_order]\n"


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_an_author_maps_a_sheets_columns_and_confirms_a_tasks_tool(team, page_as):
    page = page_as(team.author)
    page.goto("/p/shop/cases/import/")
    page.get_by_label("Files", exact=True).set_input_files(file("cases.csv", SHEET.encode("cp1252")))
    page.get_by_label("Must not cal").select_option(label="Must never call")
    expect(page.get_by_text("no column holds what the user says")).to_be_visible()
    page.get_by_label("Frage").select_option(label="What the user says")
    expect(page.get_by_text("Must never call refund")).to_be_visible()
    expect(page.get_by_text("line 4:")).to_be_visible()
    page.get_by_role("button", name="Import 1 case").click()
    expect(page.get_by_role("status")).to_contain_text("1 added")
    expect(page.get_by_role("link", name="Refund my café order")).to_be_visible()

    page.get_by_label("Files", exact=True).set_input_files([file("t.yaml", TASK.encode()), file("orders.json", b"7")])
    expect(page.get_by_label("Tool that answers with orders")).to_have_value("lookup_order")
    page.get_by_label("Tool that answers with orders").fill("find_order")
    page.get_by_role("button", name="Import 1 case").click()
    page.get_by_role("link", name="late").click()
    expect(page.get_by_text("find_order").first).to_be_attached()


def test_an_assertion_with_no_check_is_imported_only_once_the_author_chooses_to_go_without(team, page_as):
    tests = "question,__expected1,__expected2\nWhere is order 41?,icontains:Friday,javascript:output.length < 90\n"
    page = page_as(team.author)
    page.goto("/p/shop/cases/import/")
    page.get_by_label("Files", exact=True).set_input_files(file("tests.csv", tests.encode()))
    expect(page.get_by_text("Nothing to import yet.")).to_be_visible()
    page.get_by_label("assert.javascript").select_option(label="Keep in metadata")
    expect(page.get_by_text("the case is weaker than it was in promptfoo")).to_be_visible()
    page.get_by_role("button", name="Import 1 case").click()
    expect(page.get_by_role("status")).to_contain_text("1 added")
