import errno

import pytest

from hgcn_pipeline import Project

expect = pytest.importorskip("playwright.sync_api").expect


def options(user, **state):
    return user.page.get_by_role("option", **state).locator(".name").all_inner_texts()


def test_labels_skips_and_their_undo_outlast_a_reload(enter, truth, saved_labels):
    user = enter("label")
    expect(user.page.locator("blockquote mark").first).to_be_visible()
    skipped = user.answer("", "ArrowRight")
    given = [user.answer(truth[user.card][:3], "Enter") for _ in range(7)]
    user.has_saved(31)
    user.page.reload()
    user.sees("Ask the 1 skipped again")
    expect(user.page.get_by_role("button", name="Undo")).to_be_enabled()
    user.answer("", "ArrowLeft")
    assert user.card == given.pop()
    user.has_saved(30)
    labels = saved_labels(user.run)
    assert all(labels[key] == ([truth[key]], "train") for key in given) and skipped not in labels


def test_two_tabs_get_different_texts_and_an_undo_restores_the_others_label(enter, saved_labels):
    first = enter("label")
    key, second = first.card, first.other_tab()
    assert second.card != key
    second.go("Browse").page.get_by_label("Search").fill(key)
    second.page.get_by_title(f"Label text {key}", exact=True).click()
    second.type("money", "Enter")
    second.has_saved(25)
    first.answer("space", "Enter")
    second.sees("space")
    first.answer("", "ArrowLeft")
    expect(first.page.locator(".saved")).to_have_text("25 labels saved")
    assert saved_labels(first.run)[key][0] == ["money"]


def test_slips_of_the_finger_make_no_class_and_no_label(enter):
    user = enter("label")
    key = user.card
    user.type("0", "Enter")
    user.type("foo")
    user.page.get_by_role("combobox").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    user.type("", "Escape")
    assert user.card == key
    user.click("Skip")
    user.answer("1")
    user.has_saved(25)
    assert len(Project.open(user.run).classes) == 6


def test_the_list_keeps_its_order_and_follows_a_rename(enter):
    user = enter("label")
    user.answer("food", "Enter")
    before, other = options(user), Project.open(user.run)
    other.rename_class("food", "zest")
    other.add_classes(["aardvark"])
    other.save_labels()
    expect(user.page.get_by_role("option")).to_have_count(7)
    user.sees("By the live model")
    assert options(user)[:5] == [name for name in before if name != "food"] and "food" not in options(user)


def test_several_labels_show_their_ticks_and_get_them_back(enter, saved_labels):
    user = enter("label", multi_label=True)
    key = user.card
    for name in ("urgent", "urgent", "money"):
        user.type(name, "Enter")
    ticked = user.page.locator(".chips .tag").all_inner_texts()
    assert {"urgent", "money"} <= set(ticked) == set(options(user, selected=True))
    user.answer("", "Enter")
    user.has_saved(25)
    assert saved_labels(user.run)[key][0] == sorted(ticked)
    user.answer("", "ArrowLeft")
    expect(user.page.locator(".chips .tag")).to_have_text(ticked)


def test_a_refused_label_brings_its_text_back(enter, monkeypatch):
    user = enter("label")
    monkeypatch.setattr("hgcn_pipeline.texts.store.recording.MAX_CLASSES", 6)
    key = user.card
    user.type("seventh", "Enter")
    user.sees("over the limit of 6")
    expect(user.page.locator("blockquote")).to_have_attribute("data-id", key)
    expect(user.page.get_by_role("button", name="Undo")).to_be_disabled()
    user.answer("1")
    user.has_saved(25)
    expect(user.page.get_by_role("alert")).to_have_count(0)


def test_on_a_full_disk_a_label_waits_and_says_so(enter, monkeypatch, saved_labels):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device", "store.sqlite")

    user = enter("label")
    with monkeypatch.context() as patch:
        patch.setattr("hgcn_pipeline.texts.store.database.Database.put", full)
        key = user.answer("1")
        user.sees("1 change not saved")
        user.sees("Free some space on that disk. Your changes wait")
    user.has_saved(25)
    expect(user.page.get_by_role("alert")).to_have_count(0)
    assert key in saved_labels(user.run)


def test_an_audit_is_blind_and_its_skips_are_offered_again(enter, truth, saved_labels):
    user = enter("check")
    user.click("Start a blind audit")
    skipped = user.answer("", "ArrowRight")
    expect(user.page.locator(".picker .figure")).to_have_count(0)
    audited = [user.answer(truth[user.card], "Enter") for _ in range(5)]
    user.click("See the result")
    user.sees("Drawn texts with no label: 1.")
    user.page.get_by_text("Precision by confidence").click()
    user.sees("Right, in the audit")
    user.click("Audit more texts")
    user.click("Ask the 1 skipped again")
    expect(user.page.get_by_text("skipped again")).to_have_count(0)
    audited += [user.answer(truth[user.card], "Enter") for _ in range(2)]
    user.has_saved(31)
    assert skipped in audited and {saved_labels(user.run)[key][1] for key in audited} == {"audit"}


def test_unfamiliar_texts_are_a_queue(enter):
    user = enter("label?queue=unfamiliar")
    assert user.card in set(Project.open(user.run).answers.query("note == 'unfamiliar'")["id"])


def test_the_keyboard_alone_does_the_job(enter):
    def tab_to(name):
        for _ in range(80):
            user.type("", "Tab")
            if (
                user.page.evaluate(
                    "() => document.activeElement.ariaLabel ?? document.activeElement.textContent"
                ).strip()
                == name
            ):
                return
        pytest.fail(f"Tab does not reach {name}")

    user = enter("classes")
    user.sees("Your classes")
    tab_to("Edit money")
    user.type("", "Enter")
    expect(user.page.get_by_label("Name", exact=True)).to_be_focused()
    user.type("", "End")
    user.type(" matters", "Enter")
    user.sees("Renamed money to money matters")
    tab_to("Label")
    user.type("", "Enter")
    user.answer("matters", "Enter")
    tab_to("Finish")
    user.type("", "Enter")
    tab_to("Labelled CSV")
    with user.page.expect_download() as download:
        user.type("", "Enter")
    assert download.value.path().read_text().count("money matters") > 5
