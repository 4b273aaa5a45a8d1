from tests.ui.monkey import MonkeyTester


def test_random_actions_never_crash_hang_or_show_stale_results(tmp_path):
    monkey = MonkeyTester(seed=1, directory=tmp_path)
    try:
        monkey.run_actions(300)
    finally:
        monkey.dialog_timer.stop()
        monkey.close_window()
    assert monkey.checked_count > 5
