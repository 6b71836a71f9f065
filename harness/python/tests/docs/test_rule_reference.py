from scripts import rule_reference


def test_the_page_of_rules_is_current(root):
    page = (root / "docs/reference/rules.md").read_text()
    assert page == rule_reference.render(), "run scripts/rules"
    assert "| `alloc.fail.kind` *should* | A CUDA error other than" in page
    assert "| `cache`, `streams` |" in page
    assert "/pinned`" not in page
