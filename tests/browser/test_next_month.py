from gmm_core import fit_segments, save_model
from gmm_core.data.examples import purchases
from tests.browser.test_legibility import check_report, faults_at_all_widths


def test_a_refit_on_the_next_log_shows_who_moved_at_any_width(visitor, browser, tmp_path):
    log = purchases(n=300)
    log.to_csv(tmp_path / "december.csv", index=False)
    log[log["Date"] < "2025-12-01"].to_csv(tmp_path / "november.csv", index=False)
    save_model(fit_segments(tmp_path / "november.csv", 4, per="Customer"), tmp_path / "model.json")
    visitor.open("score").upload(tmp_path / "model.json", 0).upload(tmp_path / "december.csv", 1)
    visitor.upload(tmp_path / "november.csv", 0).click("Fit again on this file")
    visitor.main.get_by_text("Since the earlier fit").wait_for()
    assert "matched by 'Customer'" in visitor.settle().text and visitor.main.locator(".flow i").count() >= 4
    assert faults_at_all_widths(visitor) == []
    report = visitor.download("Download the report", tmp_path).read_text("utf-8")
    assert "class=flow" in report
    check_report(browser, report)
