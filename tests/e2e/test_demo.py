"""The story that the README tells."""

import re

from harness import TESTS


def check_story(shown):
    assert len(re.findall(r"^task \d ran on b\d of beta$", shown, re.MULTILINE)) == 4
    assert "\nsummarised on alpha\n" in shown
    assert re.search(r"simulate.sh +beta +4 +\S+ +COMPLETED", shown)
    assert re.search(r"climate +[1-9]\d* ", shown.partition("$ sreport")[2].partition("$ sshare")[0])


def test_the_demo_chains_jobs_across_clusters_and_reports_their_usage(offline):
    check_story(offline.out(TESTS.parent / "docs/demo.sh"))
